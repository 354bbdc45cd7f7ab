params: {in: path, out: path}
from:
  path: ${in}/events.csv
  columns: {id: int, ts: timestamp, user_id: int, product: int, order_id: int, cents: int}
to: {path: "${out}", format: parquet, compression: snappy, partition_by: kind}
