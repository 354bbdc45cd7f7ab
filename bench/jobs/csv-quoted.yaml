params: {in: path, out: path}
from:
  path: ${in}/reviews.csv
  columns: {stars: int}
steps:
  - where: contains(body, 'refund')
  - group: [city]
    aggregate: {rows: count(*), total: sum(stars)}
to: {path: "${out}", format: tsv, header: false}
