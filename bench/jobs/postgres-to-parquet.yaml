params: {in: string, out: path}
from: {database: "${in}", table: events, split_by: id}
to: {path: "${out}", format: parquet}
