"""Rewrite a Parquet file with pyarrow in many ways: rewrite.py FILE FOLDER."""

import sys
from typing import Any

import pyarrow.parquet as pq


def encodings(path: str, by_type: dict[str, str]) -> dict[str, Any]:
    """Return the options that give each leaf the encoding for its physical type."""
    leaves = pq.ParquetFile(path).schema
    chosen = {
        c.path: by_type[c.physical_type] for c in leaves if c.physical_type in by_type
    }
    return {"use_dictionary": False, "column_encoding": chosen}


def main(path: str, folder: str) -> None:
    """Write each variant into the folder."""
    table = pq.read_table(path, page_checksum_verification=True)
    table.validate(full=True)
    ints = dict.fromkeys(["INT32", "INT64"], "DELTA_BINARY_PACKED")
    arrays = dict.fromkeys(["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"], "DELTA_BYTE_ARRAY")
    fixed = ["INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"]
    split = dict.fromkeys(fixed, "BYTE_STREAM_SPLIT") | {
        "BYTE_ARRAY": "DELTA_LENGTH_BYTE_ARRAY"
    }
    variants: dict[str, dict[str, Any]] = {
        "none": {"dictionary_pagesize_limit": 2000, "store_decimal_as_integer": True},
        "snappy": {"data_page_version": "2.0", "row_group_size": 1500},
        "gzip": {"use_dictionary": False, "write_page_checksum": True},
        "zstd": {
            "data_page_version": "2.0",
            **encodings(path, ints | arrays | {"BOOLEAN": "RLE"}),
        },
        "lz4": encodings(path, split),
        "brotli": {"use_compliant_nested_type": False, "compression_level": 1},
    }
    for codec, options in variants.items():
        pq.write_table(
            table,
            f"{folder}/{codec}",
            compression=codec,
            data_page_size=3000,
            write_batch_size=100,
            **options,
        )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
