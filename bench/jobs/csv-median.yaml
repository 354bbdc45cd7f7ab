params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {cents: int}
steps:
  - group: [store]
    aggregate: {usual: median(cents)}
to: {path: "${out}", format: tsv, header: false}
