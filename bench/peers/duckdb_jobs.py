"""The workloads in DuckDB."""

import duckdb
from harness import IN, MEMORY, OUT, TEMP, run

db = duckdb.connect(config={"temp_directory": TEMP, "preserve_insertion_order": False})
if MEMORY:
    db.execute(f"SET memory_limit = '{MEMORY}B'")

# The inputs hold no control characters but tab and line feed.
LINES = """read_csv($input, columns = {'line': 'VARCHAR'}, header = false,
    delim = '\x01', quote = '', escape = '', auto_detect = false)"""


def save(query: str, options: str = "") -> None:
    db.execute(
        f"COPY ({query}) TO $output (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '' {options})",
        {"input": f"{IN}/*", "output": f"{OUT}/part"},
    )


def wordcount() -> None:
    words = f"SELECT unnest(string_split(replace(line, '\t', ' '), ' ')) AS word FROM {LINES}"
    save(f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word")


def sort() -> None:
    save(f"SELECT line FROM {LINES} ORDER BY line", ", PRESERVE_ORDER true")


def table(name: str, columns: str) -> str:
    path = f"{IN}/{name}.tsv".replace("'", "''")
    return f"read_csv('{path}', columns = {{{columns}}}, header = false, delim = '\t', quote = '', auto_detect = false)"


SALES = table(
    "sales", "customer: 'BIGINT', store: 'VARCHAR', product: 'BIGINT', cents: 'BIGINT'"
)
CUSTOMERS = table("customers", "customer: 'BIGINT', name: 'VARCHAR'")


def save_rows(query: str) -> None:
    db.execute(
        f"COPY ({query}) TO $output (FORMAT csv, HEADER false, DELIMITER '\t')",
        {"output": f"{OUT}/part"},
    )


def rdd_reduce() -> None:
    save_rows(f"SELECT store, product, sum(cents) FROM {SALES} GROUP BY store, product")


def rdd_join() -> None:
    save_rows(
        f"SELECT customer, cents, name FROM {SALES} s JOIN {CUSTOMERS} c USING (customer)"
    )


run(wordcount, sort, rdd_reduce, rdd_join)
