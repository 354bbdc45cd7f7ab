#!/usr/bin/env python3
"""Maps each word to a 1."""

import sys

for line in sys.stdin:
    for word in line.split():
        print(word, 1, sep="\t")
