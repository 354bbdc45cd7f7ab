params: {in: path, out: path}
inputs:
  products:
    path: ${in}/products.csv
    columns: {product: int}
from:
  path: ${in}/events.csv
  columns: {product: int, cents: int}
steps:
  - join: products
    by: product
  - group: [category]
    aggregate: {total: sum(cents)}
to: {path: "${out}", format: tsv, header: false}
