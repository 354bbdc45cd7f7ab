params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {ts: timestamp, user_id: int}
steps:
  - sessionize: {per: user_id, time: ts, gap: 30m, as: visit}
  - group: [user_id]
    aggregate: {visits: max(visit)}
to: {path: "${out}", format: tsv, header: false}
