params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {id: int, store: string, user_id: int, cents: int}
steps:
  - select: [store, cents, id, user_id, device]
  - sort: [store, cents desc, id]
to: {path: "${out}", format: tsv, header: false}
