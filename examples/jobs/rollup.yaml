# yaml-language-server: $schema=../../docs/job.schema.json

# Users and revenue by country for one day in Berlin. Events are filed under the
# UTC day on which they arrived, which can be two days after they happened.
params:
  root: path
  day: date
timezone: Europe/Berlin
from:
  path: ${root}/events/dt=${day - 1d .. day + 2d}/*.jsonl.gz
  optional: after ${day}
  columns:
    ts: timestamp
    user_id: int
    kind: string
    amount: decimal(12,2)
bad_rows:
  max: 0.1%
  save: ${root}/rejects/dt=${day}
steps:
  - where: date(ts) = ${day}
  - lookup: ${root}/users.parquet
    by: user_id
  - group: [country]
    aggregate:
      users: count(distinct user_id)
      revenue: sum(amount) filter (where kind = 'buy')
checks:
  - count(*) > 0
to:
  path: ${root}/daily/dt=${day}
  format: parquet
  mode: replace
