params: {in: path, out: path}
inputs:
  products:
    path: ${in}/products.jsonl
    columns: {product: int}
from:
  path: ${in}/events.jsonl
  columns: {product: int, cents: int}
steps:
  - join: products
    by: product
  - group: [category]
    aggregate: {total: sum(cents)}
to: {path: "${out}", format: tsv, header: false}
