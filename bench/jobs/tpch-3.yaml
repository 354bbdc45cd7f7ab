params: {in: path, out: path}
inputs:
  customers:
    path: ${in}/customer.parquet
    steps:
      - where: c_mktsegment = 'BUILDING'
  orders:
    path: ${in}/orders.parquet
    steps:
      - where: o_orderdate < date '1995-03-15'
      - join: customers
        by: {o_custkey: c_custkey}
from:
  path: ${in}/lineitem.parquet
steps:
  - where: l_shipdate > date '1995-03-15'
  - join: orders
    by: {l_orderkey: o_orderkey}
  - group: [l_orderkey, o_orderdate, o_shippriority]
    aggregate: {revenue: sum(l_extendedprice * (1 - l_discount))}
  - sort: [revenue desc, o_orderdate]
  - limit: 10
to: {path: "${out}", format: tsv, header: false}
