"""Answer each line of SQL, given as a JSON string, with a line of JSON."""

import json
import sys

import duckdb


def answer(db: duckdb.DuckDBPyConnection, sql: str) -> dict[str, object]:
    """Run the statements and return the last one's columns and rows, as text."""
    try:
        result = db.sql(sql)
        if result is None:
            return {}
        casts = (f"#{i + 1}::VARCHAR" for i in range(len(result.columns)))
        return {
            "Names": result.columns,
            "Types": [str(t) for t in result.types],
            "Rows": result.project(", ".join(casts)).fetchall(),
        }
    except duckdb.Error as error:
        return {"Error": str(error)}


def main() -> None:
    """Say that DuckDB is ready, then answer until the input ends."""
    db = duckdb.connect(config={"threads": 1})
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    print("{}", flush=True)
    for line in sys.stdin.buffer:
        print(json.dumps(answer(db, json.loads(line))), flush=True)


main()
