params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {cents: int}
steps:
  - where: kind <> 'view'
  - group: [device]
    aggregate: {rows: count(*), total: sum(cents)}
to: {path: "${out}", format: tsv, header: false}
