params: {in: path, out: path}
from:
  path: ${in}/events.parquet
steps:
  - where: kind <> 'view'
to: {path: "${out}", format: parquet, compression: snappy}
