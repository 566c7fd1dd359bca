"""The `coterie fit` command that gives a result again, quoted for a POSIX shell."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from coterie.io.table import Reading
from coterie.preprocess.overrides import Overrides
from coterie.tables.settings import Settings


def fit_command(table: Path, *options: Reading | Overrides | Settings, **files: Path | None) -> str:
    words = ["coterie", "fit", f"./{table}" if str(table).startswith("-") else str(table)]
    for name, path in files.items():
        words += [f"--{name}", str(path)] if path else []
    for step in options:
        for field in fields(step):
            if (value := getattr(step, field.name)) not in (field.default, (), {}):
                words += _words(field.name.replace("_", "-"), value)
    return " ".join(map(_quoted, words))


def csv_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def _words(name: str, value: Any) -> Iterator[str]:
    option = f"--{name}"
    if isinstance(value, bool):
        yield option if value else f"--no-{name}"
    elif name == "ordered":
        for column, levels in value.items():
            yield from (option, f"{column}={','.join(map(csv_cell, levels))}")
    elif name == "location":
        yield from (option, *value)
    elif name == "clusters" and not isinstance(value, int):
        yield from (option, f"{value[0]}-{value[1]}")
    else:
        for item in value if isinstance(value, tuple | list) else [value]:
            yield from (option, "tab" if item == "\t" else str(item))


def _quoted(word: str) -> str:
    """What cannot be seen would not survive being copied, so it is spelled out in bytes."""
    if word.isprintable():
        return shlex.quote(word)
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"'\\!" else f"\\{b:03o}" for b in os.fsencode(word)
    )
    return f"$'{''.join(plain)}'"
