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


def run(*jobs: Callable[[], None]) -> None:
    """Time the job that the command line names, apart from start-up."""
    job = {job.__name__: job for job in jobs}[sys.argv[1]]
    Path(OUT).mkdir()
    start = time.perf_counter()
    job()
    Path(os.environ["CLOCK"]).write_text(f"{time.perf_counter() - start:.6f}s")
