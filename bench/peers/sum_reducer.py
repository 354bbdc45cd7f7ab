"""A Streaming reducer: the sum of each key's numbers."""

import sys
from itertools import groupby
from operator import itemgetter

for key, pairs in groupby((line.split("\t") for line in sys.stdin), itemgetter(0)):
    sys.stdout.write(f"{key}\t{sum(int(value) for _, value in pairs)}\n")
