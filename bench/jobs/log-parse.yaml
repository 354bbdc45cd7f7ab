params: {in: path, out: path}
from:
  path: ${in}/access.log
  format: text
steps:
  - parse: combined_log
  - where: status = 200
  - group: [client]
    aggregate: {hits: count(*), total: sum(bytes)}
to: {path: "${out}", format: tsv, header: false}
