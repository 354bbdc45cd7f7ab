params: {in: path, out: path}
from:
  path: ${in}/lineitem.parquet
steps:
  - where: l_shipdate <= date '1998-09-02'
  - set: {revenue: l_extendedprice * (1 - l_discount)}
  - group: [l_returnflag, l_linestatus]
    aggregate:
      sum_qty: sum(l_quantity)
      sum_base_price: sum(l_extendedprice)
      sum_disc_price: sum(revenue)
      sum_charge: sum(revenue * (1 + l_tax))
      avg_qty: avg(l_quantity)
      avg_price: avg(l_extendedprice)
      avg_disc: avg(l_discount)
      count_order: count(*)
  - sort: [l_returnflag, l_linestatus]
to: {path: "${out}", format: tsv, header: false}
