"""A Streaming mapper: the client of each request in an access log, and its bytes."""

import sys

for line in sys.stdin:
    fields = line.split(" ", 10)
    sys.stdout.write(f"{fields[0]}\t{fields[9]}\n")
