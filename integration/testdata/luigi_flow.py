"""A Luigi flow that puts a file on HDFS and counts its words with a JobTask."""

import time
from collections.abc import Iterable, Iterator

import luigi
import luigi.contrib.hadoop
import luigi.contrib.hdfs


class Upload(luigi.Task):
    root = luigi.Parameter()

    def output(self) -> luigi.Target:
        return luigi.contrib.hdfs.HdfsTarget(f"{self.root}/in/text")

    def run(self) -> None:
        with self.output().open("w") as text:
            text.write("to be or\nnot to be\n")


class Count(luigi.contrib.hadoop.JobTask):
    root = luigi.Parameter()
    pause = luigi.IntParameter(default=0)
    n_reduce_tasks = 2

    def requires(self) -> luigi.Task:
        return Upload(self.root)

    def output(self) -> luigi.Target:
        return luigi.contrib.hdfs.HdfsTarget(
            f"{self.root}/counts", format=luigi.contrib.hdfs.PlainDir
        )

    def mapper(self, line: str) -> Iterator[tuple[str, int]]:
        time.sleep(self.pause)
        for word in line.split():
            self.incr_counter("flow", "words", 1)
            yield word, 1

    def reducer(self, word: str, ones: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(ones)


class Fetch(luigi.Task):
    root = luigi.Parameter()

    def requires(self) -> luigi.Task:
        return Count(self.root)

    def output(self) -> luigi.Target:
        return luigi.LocalTarget("counts")

    def run(self) -> None:
        with self.input().open() as parts, self.output().open("w") as counts:
            counts.writelines(sorted(line.decode() for line in parts))
