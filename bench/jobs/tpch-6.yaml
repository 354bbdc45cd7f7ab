params: {in: path, out: path}
from:
  path: ${in}/lineitem.parquet
steps:
  - where: >
      l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
      and l_discount between 0.05 and 0.07 and l_quantity < 24
  - aggregate: {revenue: sum(l_extendedprice * l_discount)}
to: {path: "${out}", format: tsv, header: false}
