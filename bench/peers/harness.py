"""What the peers' jobs share: their folders, their limit and their clock."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

IN = os.environ["IN"]
OUT = os.environ["OUT"]
TEMP = os.environ["TMPDIR"]
MEMORY = int(os.environ["MEMORY"])  # in bytes, or 0 for the peer's default
FILES = int(os.environ["FILES"])  # how many small files to make

# The client, status and size of a line in Apache's combined format.
COMBINED_LOG = r'^(\S+) \S+ \S+ \[[^\]]+\] "[^"]*" (\d{3}) (\d+|-) "[^"]*" "[^"]*"$'

# What jobs/log-regexp.yaml takes from the same line.
PRODUCT_VIEW = (
    r'"(?P<method>[A-Z]+) /products/(?P<product>[0-9]+)[^"]*" '
    r'(?P<status>[0-9]{3}) (?P<bytes>[0-9]+) "[^"]*" "(?P<agent>.*?)/'
)


def run(jobs: dict[str, Callable[[], None]]) -> None:
    """Time the job that the command line names, apart from start-up."""
    job = jobs[sys.argv[1]]
    Path(OUT).mkdir(exist_ok=True)
    start = time.perf_counter()
    job()
    Path(os.environ["CLOCK"]).write_text(f"{time.perf_counter() - start:.6f}s")
