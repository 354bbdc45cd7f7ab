params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {user_id: int}
steps:
  - group: [kind]
    aggregate: {users: count(distinct user_id)}
to: {path: "${out}", format: tsv, header: false}
