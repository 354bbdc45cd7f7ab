"""The workloads in Polars, each on the engine that is faster for it."""

from datetime import date, timedelta
from typing import Literal

import polars as pl
from harness import COMBINED_LOG, FILES, IN, MEMORY, OUT, PRODUCT_VIEW, run

Engine = Literal["streaming", "in-memory"]

# What fits in memory sorts faster there.
SORTER: Engine = "streaming" if MEMORY else "in-memory"


def lines() -> pl.LazyFrame:
    return pl.scan_lines(f"{IN}/*", name="line")


def save(
    frame: pl.LazyFrame, engine: Engine = "streaming", *, ordered: bool = False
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
    save(counts)


def sort() -> None:
    save(lines().sort("line"), SORTER, ordered=True)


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
    save(sales().group_by("store", "product").agg(pl.col("cents").sum()))


def rdd_join() -> None:
    customers = table("customers", customer=pl.Int64, name=pl.String)
    save(sales().select("customer", "cents").join(customers, on="customer"))


def csv(file: str, **columns: pl.DataType | type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(f"{IN}/{file}", schema=columns)


def json(file: str, **columns: pl.DataType | type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_ndjson(f"{IN}/{file}", schema=columns)


def parquet(name: str) -> pl.LazyFrame:
    return pl.scan_parquet(f"{IN}/{name}.parquet")


def events(file: str = "events.csv") -> pl.LazyFrame:
    """Parse times afterwards, which is several times faster than in the scan."""
    rows = csv(
        file,
        id=pl.Int64,
        ts=pl.String,
        store=pl.String,
        user_id=pl.Int64,
        device=pl.String,
        product=pl.Int64,
        order_id=pl.Int64,
        kind=pl.String,
        cents=pl.Int64,
    )
    ts = pl.col("ts").str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", cache=False)
    return rows.with_columns(ts)


def json_events() -> pl.LazyFrame:
    return json(
        "events*", store=pl.String, product=pl.Int64, kind=pl.String, cents=pl.Int64
    )


def sum_by(key: str, rows: pl.LazyFrame) -> None:
    kept = rows.filter(pl.col("kind") != "view")
    save(kept.group_by(key).agg(pl.len(), pl.sum("cents")))


def csv_sum_100() -> None:
    sum_by("store", events())


def csv_sum_1m() -> None:
    sum_by("user_id", events())


def csv_sum_10m() -> None:
    sum_by("device", events())


def csv_distinct() -> None:
    save(events().select("kind", "user_id").unique().group_by("kind").len())


def csv_median() -> None:
    save(events().group_by("store").agg(pl.median("cents")))


def sum_joined(rows: pl.LazyFrame, other: pl.LazyFrame, key: str, by: str) -> None:
    save(rows.join(other, on=key).group_by(by).agg(pl.sum("cents")))


def csv_join_small() -> None:
    products = csv("products.csv", product=pl.Int64, category=pl.String, name=pl.String)
    sum_joined(events(), products, "product", "category")


def csv_join_large() -> None:
    orders = csv("orders.csv", order_id=pl.Int64, city=pl.String, reference=pl.String)
    sum_joined(events(), orders, "order_id", "city")


def csv_newest() -> None:
    age = pl.col("ts").dt.epoch("s") * 2**32 + pl.col(
        "id"
    )  # one number is the quickest order
    save(events().group_by("user_id").agg(pl.col("id", "store", "cents").max_by(age)))


def csv_sessions() -> None:
    rows = events().select("user_id", "ts").sort("user_id", "ts")
    other_user = pl.col("user_id").diff() != 0
    starts = other_user | (pl.col("ts").diff() > timedelta(minutes=30))
    save(
        rows.with_columns(starts=starts.fill_null(True))
        .group_by("user_id")
        .agg(pl.sum("starts"))
    )


def csv_sort() -> None:
    rows = events().select("store", "cents", "id", "user_id", "device")
    save(
        rows.sort("store", "cents", "id", descending=[False, True, False]),
        ordered=True,
    )


def csv_quoted() -> None:
    reviews = csv(
        "reviews.csv",
        id=pl.Int64,
        author=pl.String,
        city=pl.String,
        stars=pl.Int64,
        body=pl.String,
    )
    kept = reviews.filter(pl.col("body").str.contains("refund", literal=True))
    save(kept.group_by("city").agg(pl.len(), pl.sum("stars")))


def csv_one_gzip() -> None:
    sum_by("store", events("events.csv.gz"))


def csv_to_parquet() -> None:
    folders = pl.PartitionBy(OUT, key="kind", include_key=False)
    events().sink_parquet(
        folders, compression="snappy", maintain_order=False, mkdir=True
    )


def json_flat() -> None:
    sum_by("store", json_events())


json_gzip = json_flat


def json_nested() -> None:
    orders = json(
        "orders.jsonl",
        customer=pl.Struct({"address": pl.Struct({"city": pl.String})}),
        payment=pl.Struct({"method": pl.String, "cents": pl.Int64}),
    )
    city = pl.col("customer").struct["address"].struct["city"]
    paid = orders.unnest("payment").filter(pl.col("method") == "card")
    save(paid.group_by(city).agg(pl.sum("cents")))


def json_join() -> None:
    products = json("products.jsonl", product=pl.Int64, category=pl.String)
    sum_joined(json_events(), products, "product", "category")


def log_parse() -> None:
    fields = pl.col("line").str.extract_groups(COMBINED_LOG)
    hits = lines().select(fields.struct.rename_fields(["client", "status", "bytes"]))
    served = hits.unnest("line").filter(pl.col("status") == "200")
    size = pl.col("bytes").cast(pl.Int64, strict=False)
    save(served.group_by("client").agg(pl.len(), size.sum()))


def log_regexp() -> None:
    views = lines().select(pl.col("line").str.extract_groups(PRODUCT_VIEW))
    served = views.unnest("line").filter(pl.col("status") == "200")
    groups = served.group_by(pl.col("product").cast(pl.Int64), "method", "agent")
    save(groups.agg(pl.len(), pl.col("bytes").cast(pl.Int64).sum()))


def save_parquet(frame: pl.LazyFrame) -> None:
    frame.sink_parquet(
        f"{OUT}/part.parquet", compression="snappy", maintain_order=False
    )


def compact() -> None:
    save_parquet(parquet("*"))


def parquet_rewrite() -> None:
    save_parquet(parquet("events").filter(pl.col("kind") != "view"))


def parquet_sum() -> None:
    sum_by("store", parquet("events"))


PRICE, DISCOUNT = pl.col("l_extendedprice"), pl.col("l_discount")
REVENUE = PRICE * (1 - DISCOUNT)
SHIPPED = pl.col("l_shipdate")


def lineitem() -> pl.LazyFrame:
    """Take floats, as a product of decimals would be rounded to cents."""
    return parquet("lineitem").with_columns(
        pl.col("l_quantity", "l_extendedprice", "l_discount", "l_tax").cast(pl.Float64)
    )


def tpch_1() -> None:
    keys = ["l_returnflag", "l_linestatus"]
    groups = lineitem().filter(SHIPPED <= date(1998, 9, 2)).group_by(keys)
    totals = groups.agg(
        pl.sum("l_quantity", "l_extendedprice"),
        REVENUE.sum().alias("revenue"),
        (REVENUE * (1 + pl.col("l_tax"))).sum().alias("charge"),
        pl.mean("l_quantity", "l_extendedprice", "l_discount").name.prefix("mean_"),
        pl.len(),
    )
    save(totals.sort(keys), ordered=True)


def tpch_3() -> None:
    day = date(1995, 3, 15)
    customers = parquet("customer").filter(pl.col("c_mktsegment") == "BUILDING")
    orders = parquet("orders").filter(pl.col("o_orderdate") < day)
    orders = orders.join(customers, left_on="o_custkey", right_on="c_custkey")
    items = (
        lineitem()
        .filter(SHIPPED > day)
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
    )
    totals = items.group_by("l_orderkey", "o_orderdate", "o_shippriority").agg(
        revenue=REVENUE.sum()
    )
    save(
        totals.sort("revenue", "o_orderdate", descending=[True, False]).head(10),
        ordered=True,
    )


def tpch_6() -> None:
    items = lineitem().filter(
        SHIPPED.is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
        DISCOUNT.is_between(0.05, 0.07),
        pl.col("l_quantity") < 24,
    )
    save(items.select((PRICE * DISCOUNT).sum()))


def make_small_files() -> None:
    """Make the input of compact, from the first tenth of the events."""
    rows = parquet("events").collect()
    each = max(len(rows) // 10 // FILES, 1)
    for i in range(FILES):
        rows.slice(i * each, each).write_parquet(
            f"{OUT}/{i:06}.parquet", compression="snappy"
        )


run(globals())
