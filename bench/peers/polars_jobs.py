"""The workloads in Polars, on its streaming engine."""

import polars as pl
from harness import IN, OUT, run


def lines() -> pl.LazyFrame:
    return pl.scan_lines(f"{IN}/*", name="line")


def save(frame: pl.LazyFrame, *, ordered: bool) -> None:
    frame.sink_csv(
        f"{OUT}/part",
        separator="\t",
        include_header=False,
        quote_style="never",
        maintain_order=ordered,
        engine="streaming",
    )


def wordcount() -> None:
    spaced = pl.col("line").str.replace_all("\t", " ", literal=True)
    words = lines().select(word=spaced.str.split(" ")).explode("word")
    save(words.filter(pl.col("word") != "").group_by("word").len(), ordered=False)


def sort() -> None:
    save(lines().sort("line"), ordered=True)


run(wordcount, sort)
