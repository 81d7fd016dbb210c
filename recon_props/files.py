"""Reading the text files that users write, and writing ours whole or not at all."""

import os
import threading
from pathlib import Path

from recon_props.errors import CannotRun

#: Settings and rules files are a few kilobytes; one this large was named by mistake.
MAX_TEXT_BYTES = 2_000_000


def read_text(path: Path) -> str:
    """The text of a user's UTF-8 file, with any line ending and with or without a BOM."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise CannotRun(f"{path.name} is over the limit of {MAX_TEXT_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CannotRun(f"{path.name}:{line}: this is not UTF-8. Save the file as UTF-8.") from None
    except OSError as error:
        raise CannotRun(f"{path} cannot be read: {error.strerror}.") from None


def write_whole(path: Path, text: str) -> None:
    """Put `text` at `path` by a rename, so that no reader and no Ctrl-C meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.draft")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
