params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {id: int, ts: timestamp, user_id: int, cents: int}
steps:
  - keep_last: {per: user_id, order: [ts, id]}
  - select: [user_id, id, store, cents]
to: {path: "${out}", format: tsv, header: false}
