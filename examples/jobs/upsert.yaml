# yaml-language-server: $schema=../../docs/job.schema.json

# Keeps the newest row of each customer, given one more day of changes. The table
# is both read and replaced, and the first run creates it.
params:
  root: path
  day: date
inputs:
  table:
    path: ${root}/customers
    format: parquet
    optional: true
  changes:
    path: ${root}/changes/dt=${day}/*.parquet
steps:
  - union: [table, changes] # in this order, so that a change wins a tie
  # A deleted customer keeps a row whose op is 'D'. Without it, running an earlier
  # day again would bring the customer back.
  - keep_last: {per: customer_id, order: updated_at}
  - drop: [dt]
to:
  path: ${root}/customers
  format: parquet
  mode: replace
  file_size: 256MB
