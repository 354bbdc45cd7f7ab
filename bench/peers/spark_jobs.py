"""The workloads in Spark's DataFrames, which run wholly in the JVM."""

import os
from pathlib import Path

from harness import IN, MEMORY, OUT, TEMP, run
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.driver.memory", f"{max(MEMORY >> 20, 512) if MEMORY else 4096}m")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.local.dir", TEMP)
    .config("spark.sql.shuffle.partitions", 4 * (os.cpu_count() or 1))
    .config("spark.ui.enabled", False)
    .getOrCreate()
)


def save(lines: DataFrame) -> None:
    lines.write.mode("overwrite").text(f"file://{OUT}")


def wordcount() -> None:
    spaced = f.replace("value", f.lit("\t"), f.lit(" "))
    words = spark.read.text(IN).select(f.explode(f.split(spaced, " ")).alias("word"))
    counts = words.where("word != ''").groupBy("word").count()
    save(counts.select(f.concat_ws("\t", "word", "count")))


def sort() -> None:
    save(spark.read.text(IN).orderBy("value"))


def postgres_to_parquet() -> None:
    url = "jdbc:" + Path(IN, "url").read_text()
    reader = spark.read.format("jdbc").options(url=url, fetchsize=10_000)
    ends = "(SELECT min(id), max(id) FROM events) AS ends"
    least, most = reader.option("dbtable", ends).load().collect()[0]
    table = reader.options(
        dbtable="events",
        partitionColumn="id",
        lowerBound=least,
        upperBound=most,
        numPartitions=max(4, os.cpu_count() or 1),
    )
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    table.load().write.mode("overwrite").parquet(OUT)


def stop() -> None:
    """Wait for the JVM, so that its memory and CPU time count as ours."""
    jvm = SparkContext._gateway.proc  # type: ignore[union-attr, unused-ignore]
    spark.stop()
    jvm.stdin.close()
    jvm.wait()


run(globals())
stop()
