"""Rewrite an Avro file with fastavro in each codec: rewrite.py FILE FOLDER."""

import sys

import fastavro


def main(path: str, folder: str) -> None:
    """Write each variant into the folder."""
    with open(path, "rb") as source:
        reader = fastavro.reader(source)
        records = list(reader)
    for codec in ["null", "deflate", "bzip2"]:
        with open(f"{folder}/{codec}", "wb") as out:
            fastavro.writer(
                out, reader.writer_schema, records, codec, sync_interval=5000
            )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
