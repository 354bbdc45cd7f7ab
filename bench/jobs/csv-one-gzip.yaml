params: {in: path, out: path}
from:
  path: ${in}/events.csv.gz
  columns: {cents: int}
steps:
  - where: kind <> 'view'
  - group: [store]
    aggregate: {rows: count(*), total: sum(cents)}
to: {path: "${out}", format: tsv, header: false, compression: none}
