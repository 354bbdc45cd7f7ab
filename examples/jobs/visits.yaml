# yaml-language-server: $schema=../../docs/job.schema.json

# The visits to a web site that began on one day. Reading the logs of the days
# before and after keeps a visit whole when it crosses midnight.
params:
  root: path
  day: date
  idle: {type: duration, default: 30m}
from:
  path: ${root}/logs/access-${day - 1d .. day + 1d | %Y%m%d}.log*
  optional: after ${day}
bad_rows: {max: 100}
steps:
  - parse: combined_log
  - sessionize: {per: client, time: ts, gap: "${idle}", as: visit}
  - group: [client, visit]
    aggregate:
      started: min(ts)
      seconds: date_diff('second', min(ts), max(ts))
      landing: first(url order by ts)
  - where: date(started) = ${day}
to:
  path: ${root}/visits/${day}.csv
  single_file: true
  mode: replace
