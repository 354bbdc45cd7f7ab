"""An mrjob job whose tasks fetch whole files, and count them in a counter."""

import os
from collections.abc import Iterator

from mrjob.job import MRJob


class Sizes(MRJob):
    def mapper_raw(self, path: str, uri: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("sizes", "files fetched")
        yield os.path.basename(uri), os.path.getsize(path)


if __name__ == "__main__":
    Sizes.run()
