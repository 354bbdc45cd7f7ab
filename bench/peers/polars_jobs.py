"""The workloads in Polars, each on the engine that is faster for it."""

from typing import Literal

import polars as pl
from harness import IN, MEMORY, OUT, run


def lines() -> pl.LazyFrame:
    return pl.scan_lines(f"{IN}/*", name="line")


def save(
    frame: pl.LazyFrame, engine: Literal["streaming", "in-memory"], *, ordered: bool
) -> None:
    frame.sink_csv(
        f"{OUT}/part",
        separator="\t",
        include_header=False,
        quote_style="never",
        maintain_order=ordered,
        engine=engine,
    )


def wordcount() -> None:
    spaced = pl.col("line").str.replace_all("\t", " ", literal=True)
    words = lines().select(word=spaced.str.split(" ")).explode("word")
    counts = words.filter(pl.col("word") != "").group_by("word").len()
    save(counts, "streaming", ordered=False)


def sort() -> None:
    save(lines().sort("line"), "streaming" if MEMORY else "in-memory", ordered=True)


def table(file: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(
        f"{IN}/{file}.tsv",
        separator="\t",
        has_header=False,
        quote_char=None,
        schema=columns,
    )


def sales() -> pl.LazyFrame:
    return table(
        "sales", customer=pl.Int64, store=pl.String, product=pl.Int64, cents=pl.Int64
    )


def rdd_reduce() -> None:
    save(
        sales().group_by("store", "product").agg(pl.col("cents").sum()),
        "streaming",
        ordered=False,
    )


def rdd_join() -> None:
    customers = table("customers", customer=pl.Int64, name=pl.String)
    save(
        sales().select("customer", "cents").join(customers, on="customer"),
        "streaming",
        ordered=False,
    )


run(wordcount, sort, rdd_reduce, rdd_join)
