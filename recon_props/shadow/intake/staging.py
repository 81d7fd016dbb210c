"""Hands records from Python to DuckDB, as text with the line that each came from."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.shadow.database import file_list, struct

Record = Sequence[Any]  # a line number, then a value for each field


def stage(records: Iterable[Record], fields: Sequence[str], draft: Path, where: str = "") -> str:
    """A relation of `line` and `fields`, in which empty text is NULL."""
    with draft.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file).writerow
        for record in records:
            try:
                write(record)
            except UnicodeEncodeError:
                raise CannotRun(f"{where}:{record[0]}: the text is not valid Unicode.") from None
    columns = struct({"line": "BIGINT"} | dict.fromkeys(fields, "VARCHAR"))
    return f"""read_csv({file_list(draft)}, columns = {columns}, auto_detect = false,
        header = false, delim = ',', quote = '"', escape = '"', new_line = '\\r\\n',
        hive_partitioning = false)"""
