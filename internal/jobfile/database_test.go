package jobfile

import (
	"testing"

	"github.com/ncruces/go-sqlite3"
)

// The databases that need a server are tested in integration/.
func TestSQLite(t *testing.T) {
	t.Chdir(t.TempDir())
	db, err := sqlite3.Open("shop.db")
	check(t, err)
	defer db.Close() // so that the rows are still in the log
	check(t, db.Exec(`pragma journal_mode = wal;
		create table orders (id integer, "to ""whom""" text, total decimal(8,2), weight real, paid bool, day date, at datetime, raw blob, meta json, other);
		insert into orders values (9007199254740993, 'größe', 19.99, 0.1 + 0.2, true, '2026-03-01', '2026-03-01 10:00:00.5', x'00ff', '{"a": 1}', 1.5);
		insert into orders (id, "to ""whom""", total) values (2, '', 3);
		create table odd (n int, total decimal(8,2), note text);
		insert into odd values (1, 1, 'a'), ('many', 1, 'b'), (3, 1.005, 'c'), (4, 1, x'ff'), (5, 1, 'e');
		create table typed_in (price text, total decimal(8,3), at datetime);
		insert into typed_in values ('1,234', 1.234, 1700000000);
		create table big as with recursive i(n) as (select 1 union all select n + 1 from i where n < 5000) select n from i`))
	playScript(t, `
-- run
from: {database: "sqlite:shop.db", table: orders, split_by: id}
to: {path: "-", format: jsonl}
-- prints
{"id":9007199254740993,"to \"whom\"":"größe","total":19.99,"weight":0.30000000000000004,"paid":true,"day":"2026-03-01","at":"2026-03-01T10:00:00.5+00:00","raw":"\\x00\\xFF","meta":{"a": 1},"other":"1.5"}
{"id":2,"to \"whom\"":"","total":3.00,"weight":null,"paid":null,"day":null,"at":null,"raw":null,"meta":null,"other":null}
-- run day=2026-03-01 name=ö
params: {day: date, name: string}
from:
  database: sqlite:shop.db
  query: select id, total * 2 as twice from orders where day = ${day} and "to ""whom""" like '%${name}%';
  columns: {twice: "decimal(8,2)"}
to: {path: "-", format: csv}
-- prints
id,twice
9007199254740993,39.98
-- run
from: {database: "sqlite:shop.db", table: big, columns: {n: int}}
steps: [aggregate: {rows: count(*), sum: sum(n)}]
to: {path: "-", format: csv}
-- prints
rows,sum
5000,12502500
-- run
from: {database: "sqlite:shop.db", table: big, columns: {n: int}}
steps: [where: n > 3000, limit: 1]
to: {path: "-", format: csv}
-- prints
n
3001
-- run
from: {database: "sqlite:shop.db", table: odd}
to: {path: "-", format: csv}
-- fails
odd in sqlite:shop.db, row 2: column n: "many" is not of type int
-- run
from: {database: "sqlite:shop.db", table: odd}
bad_rows: {max: 60%}
to: {path: "-", format: csv}
-- prints
n,total,note
1,1.00,a
5,1.00,e
-- run
from: {database: "sqlite:shop.db", query: select 1 as n}
to: {path: nightly, format: csv, mode: append}
-- prints
-- run
from: {database: "sqlite:shop.db", query: select 1 as n}
to: {path: nightly, format: csv, mode: append}
-- fails
give it a date or timestamp parameter that names the run
-- run
from: {database: "sqlite:shop.db", table: typed_in, columns: {price: "decimal(8,3)"}, timestamp_format: "%s"}
to: {path: "-", format: csv}
-- fails
may mark thousands or decimals: set decimal
-- run
from: {database: "sqlite:shop.db", table: typed_in, columns: {price: "decimal(8,3)"}, timestamp_format: "%s", decimal: ","}
to: {path: "-", format: csv}
-- prints
price,total,at
1.234,1.234,2023-11-14T22:13:20+00:00
-- run
from: {database: "mysql://etl@localhost/shop?pwd=hunter2", tabel: orders}
to: out
-- fails
shop?pwd=*******
-- run
from: {database: "sqlite:shop.db", table: order}
to: out
-- fails
no such table: order
-- run
from: {database: "sqlite:none.db", table: orders}
to: out
-- fails
orders in sqlite:none.db: there is no such file
-- run
from: {database: "sqlite:shop.db", table: orders, query: select 1}
to: out
-- fails
either a table or a query
-- run
from: {database: "sqlite:shop.db", table: orders, password_env: RDDBATCH_UNSET}
to: out
-- fails
RDDBATCH_UNSET, which is to hold the password, is empty or not set
-- run
from: {database: "oracle://me:secret@db", table: orders}
to: out
-- fails
postgres:// or mysql://
"oracle://me:******@db"
`)
}
