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


run(wordcount, sort)
