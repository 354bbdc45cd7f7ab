params: {in: path, out: path}
from:
  path: ${in}/*.parquet
to: {path: "${out}", format: parquet, compression: snappy, file_size: 256MB}
