params: {in: path, out: path}
from:
  path: ${in}/access.log
  format: text
steps:
  - parse: '"(?P<method>[A-Z]+) /products/(?P<product>[0-9]+)[^"]*" (?P<status>[0-9]{3}) (?P<bytes>[0-9]+) "[^"]*" "(?P<agent>.*?)/'
    columns: {product: int, status: int, bytes: int}
  - where: status = 200
  - group: [product, method, agent]
    aggregate: {hits: count(*), total: sum(bytes)}
to: {path: "${out}", format: tsv, header: false}
