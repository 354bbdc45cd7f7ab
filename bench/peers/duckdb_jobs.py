"""The workloads in DuckDB. With --print, a job prints its SQL for DuckDB's command."""

import sys

import duckdb
from harness import COMBINED_LOG, IN, MEMORY, OUT, PRODUCT_VIEW, TEMP, run


def execute(statement: str) -> None:
    if "--print" in sys.argv:
        print(f"{statement};")
    else:
        db.execute(statement)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path(name: str) -> str:
    return quoted(f"{IN}/{name}")


db = duckdb.connect()
execute(f"SET temp_directory = {quoted(TEMP)}")
execute("SET preserve_insertion_order = false")
if MEMORY:
    execute(f"SET memory_limit = '{MEMORY}B'")

# The inputs hold no control characters but tab and line feed.
LINES = f"""read_csv({path("*")}, columns = {{'line': 'VARCHAR'}}, header = false,
    delim = '\x01', quote = '', escape = '', auto_detect = false)"""
IN_ORDER = ", PRESERVE_ORDER true"


def save_rows(query: str, options: str = "") -> None:
    execute(
        f"COPY ({query}) TO {quoted(OUT + '/part')} (FORMAT csv, HEADER false, DELIMITER '\t' {options})"
    )


def save(query: str, options: str = "") -> None:
    save_rows(query, f", QUOTE '', ESCAPE '' {options}")


def wordcount() -> None:
    words = f"SELECT unnest(string_split(replace(line, '\t', ' '), ' ')) AS word FROM {LINES}"
    save(f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word")


def sort() -> None:
    save(f"SELECT line FROM {LINES} ORDER BY line", IN_ORDER)


def table(name: str, columns: str) -> str:
    return f"read_csv({path(name + '.tsv')}, columns = {{{columns}}}, header = false, delim = '\t', quote = '', auto_detect = false)"


SALES = table(
    "sales", "customer: 'BIGINT', store: 'VARCHAR', product: 'BIGINT', cents: 'BIGINT'"
)
CUSTOMERS = table("customers", "customer: 'BIGINT', name: 'VARCHAR'")


def rdd_reduce() -> None:
    save_rows(f"SELECT store, product, sum(cents) FROM {SALES} GROUP BY store, product")


def rdd_join() -> None:
    save_rows(
        f"SELECT customer, cents, name FROM {SALES} s JOIN {CUSTOMERS} c USING (customer)"
    )


def csv(name: str, columns: str) -> str:
    return f"read_csv({path(name)}, columns = {{{columns}}}, header = true, auto_detect = false)"


def json(name: str, columns: str) -> str:
    return f"read_ndjson({path(name)}, columns = {{{columns}}})"


EVENT = """id: 'BIGINT', ts: 'TIMESTAMP', store: 'VARCHAR', user_id: 'BIGINT', device: 'VARCHAR',
    product: 'BIGINT', order_id: 'BIGINT', kind: 'VARCHAR', cents: 'BIGINT'"""
EVENTS = csv("events.csv", EVENT)
JSON_EVENT = "store: 'VARCHAR', product: 'BIGINT', kind: 'VARCHAR', cents: 'BIGINT'"


def sum_by(key: str, events: str) -> None:
    save_rows(
        f"SELECT {key}, count(*), sum(cents) FROM {events} WHERE kind <> 'view' GROUP BY {key}"
    )


def csv_sum_100() -> None:
    sum_by("store", EVENTS)


def csv_sum_1m() -> None:
    sum_by("user_id", EVENTS)


def csv_sum_10m() -> None:
    sum_by("device", EVENTS)


def csv_distinct() -> None:
    save_rows(f"SELECT kind, count(DISTINCT user_id) FROM {EVENTS} GROUP BY kind")


def csv_median() -> None:
    save_rows(f"SELECT store, median(cents) FROM {EVENTS} GROUP BY store")


def sum_joined(events: str, other: str, key: str, by: str) -> None:
    save_rows(
        f"SELECT {by}, sum(cents) FROM {events} e JOIN {other} o USING ({key}) GROUP BY {by}"
    )


def csv_join_small() -> None:
    products = csv(
        "products.csv", "product: 'BIGINT', category: 'VARCHAR', name: 'VARCHAR'"
    )
    sum_joined(EVENTS, products, "product", "category")


def csv_join_large() -> None:
    orders = csv(
        "orders.csv", "order_id: 'BIGINT', city: 'VARCHAR', reference: 'VARCHAR'"
    )
    sum_joined(EVENTS, orders, "order_id", "city")


def csv_newest() -> None:
    newest = "arg_max({'id': id, 'store': store, 'cents': cents}, (ts, id))"
    save_rows(f"SELECT user_id, unnest({newest}) FROM {EVENTS} GROUP BY user_id")


def csv_sessions() -> None:
    pause = "ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts)"
    starts = f"SELECT user_id, coalesce({pause} > INTERVAL 30 MINUTE, true) AS starts FROM {EVENTS}"
    save_rows(f"SELECT user_id, count_if(starts) FROM ({starts}) GROUP BY user_id")


def csv_sort() -> None:
    save_rows(
        f"SELECT store, cents, id, user_id, device FROM {EVENTS} ORDER BY store, cents DESC, id",
        IN_ORDER,
    )


def csv_quoted() -> None:
    reviews = csv(
        "reviews.csv",
        "id: 'BIGINT', author: 'VARCHAR', city: 'VARCHAR', stars: 'BIGINT', body: 'VARCHAR'",
    )
    save_rows(
        f"SELECT city, count(*), sum(stars) FROM {reviews} WHERE contains(body, 'refund') GROUP BY city"
    )


def csv_one_gzip() -> None:
    sum_by("store", csv("events.csv.gz", EVENT))


def save_parquet(rows: str, output: str, options: str = "") -> None:
    execute(
        f"COPY (FROM {rows}) TO {quoted(output)} (FORMAT parquet, COMPRESSION snappy {options})"
    )


def csv_to_parquet() -> None:
    save_parquet(EVENTS, OUT, ", PARTITION_BY kind")


def json_flat() -> None:
    sum_by("store", json("events*", JSON_EVENT))


json_gzip = json_flat


def json_nested() -> None:
    orders = json(
        "orders.jsonl",
        "customer: 'STRUCT(address STRUCT(city VARCHAR))', payment: 'STRUCT(method VARCHAR, cents BIGINT)'",
    )
    save_rows(
        f"SELECT customer.address.city, sum(payment.cents) FROM {orders} WHERE payment.method = 'card' GROUP BY 1"
    )


def json_join() -> None:
    products = json("products.jsonl", "product: 'BIGINT', category: 'VARCHAR'")
    sum_joined(json("events.jsonl", JSON_EVENT), products, "product", "category")


def log_parse() -> None:
    fields = f"regexp_extract(line, '{COMBINED_LOG}', ['client', 'status', 'bytes'])"
    hits = f"SELECT unnest({fields}) FROM {LINES}"
    save(
        f"SELECT client, count(*), sum(try_cast(bytes AS BIGINT)) FROM ({hits}) WHERE status = '200' GROUP BY client"
    )


def log_regexp() -> None:
    names = "['method', 'product', 'status', 'bytes', 'agent']"
    fields = f"regexp_extract(line, '{PRODUCT_VIEW}', {names})"
    save(
        f"""SELECT product::BIGINT, method, agent, count(*), sum(bytes::BIGINT)
        FROM (SELECT unnest({fields}) FROM {LINES}) WHERE status = '200' GROUP BY 1, 2, 3"""
    )


def compact() -> None:
    save_parquet(path("*.parquet"), OUT, ", PER_THREAD_OUTPUT true")


def parquet_sum() -> None:
    sum_by("store", path("events.parquet"))


def parquet_rewrite() -> None:
    kept = f"{path('events.parquet')} WHERE kind <> 'view'"
    save_parquet(kept, OUT, ", PER_THREAD_OUTPUT true")


LINEITEM = path("lineitem.parquet")
REVENUE = "l_extendedprice * (1 - l_discount)"


def tpch_1() -> None:
    save_rows(
        f"""SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({REVENUE}),
            sum({REVENUE} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM {LINEITEM} WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
        IN_ORDER,
    )


def tpch_3() -> None:
    save_rows(
        f"""SELECT l_orderkey, o_orderdate, o_shippriority, sum({REVENUE}) AS revenue
        FROM {path("customer.parquet")}, {path("orders.parquet")}, {LINEITEM}
        WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
        GROUP BY 1, 2, 3 ORDER BY revenue DESC, o_orderdate LIMIT 10""",
        IN_ORDER,
    )


def tpch_6() -> None:
    save_rows(
        f"""SELECT sum(l_extendedprice * l_discount) FROM {LINEITEM}
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"""
    )


def make_parquet() -> None:
    """Make the input of parquet_sum."""
    save_parquet(EVENTS, f"{OUT}/events.parquet")


def sum_up_parquet() -> None:
    """Reduce a Parquet output of events to one line, for the comparison."""
    row = (
        "hash(id, epoch_us(ts), store, user_id, device, product, order_id, kind, cents)"
    )
    save_rows(f"SELECT count(*), sum({row}) FROM {path('**/*.parquet')}")


run(globals())
