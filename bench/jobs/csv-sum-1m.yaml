params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {user_id: int, cents: int}
steps:
  - where: kind <> 'view'
  - group: [user_id]
    aggregate: {rows: count(*), total: sum(cents)}
to: {path: "${out}", format: tsv, header: false}
