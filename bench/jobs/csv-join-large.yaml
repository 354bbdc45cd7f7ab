params: {in: path, out: path}
inputs:
  orders:
    path: ${in}/orders.csv
    columns: {order_id: int}
from:
  path: ${in}/events.csv
  columns: {order_id: int, cents: int}
steps:
  - join: orders
    by: order_id
  - group: [city]
    aggregate: {total: sum(cents)}
to: {path: "${out}", format: tsv, header: false}
