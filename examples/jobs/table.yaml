# yaml-language-server: $schema=../../docs/job.schema.json

# A nightly copy of a table, as Parquet. The password is in DB_PASSWORD:
#
#   rddbatch run table.yaml -p url=postgres://etl@db/shop -p root=s3://lake -p day=today
params:
  url: string
  root: path
  day: date
from:
  database: ${url}
  password_env: DB_PASSWORD
  table: orders
  split_by: id
checks:
  - count(*) > 0
to:
  path: ${root}/orders/dt=${day}
  format: parquet
  mode: replace
