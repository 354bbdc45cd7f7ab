# yaml-language-server: $schema=../../docs/job.schema.json

# One day of a Kafka topic, copied to Parquet with a folder for each kind of event.
# A day is what arrived in it, so each record is in exactly one day's folder.
params:
  brokers: {type: string, default: "localhost:9092"}
  topic: {type: string, default: clicks}
  root: path
  day: date
from:
  kafka: ${brokers}
  topic: ${topic}
  since: ${day}
  until: ${day + 1d}
  format: jsonl
  columns:
    user_id: int
    kind: string
    amount: decimal(12,2)
bad_rows:
  max: 0.1%
  save: ${root}/rejects/clicks/dt=${day}
steps:
  - select: [ts: _time, user_id, kind, amount, kafka_partition: _partition, kafka_offset: _offset]
to:
  path: ${root}/clicks/dt=${day}
  format: parquet
  partition_by: kind
  mode: replace
