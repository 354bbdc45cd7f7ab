params: {in: path, out: path}
from:
  path: ${in}/orders.jsonl
  columns:
    customer: struct<address struct<city string>>
    payment: struct<method string, cents int>
steps:
  - where: payment.method = 'card'
  - group: [{city: customer.address.city}]
    aggregate: {total: sum(payment.cents)}
to: {path: "${out}", format: tsv, header: false}
