"""Saved models: one zip file of JSON and NumPy arrays. Loading never runs code from the file."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from coterie.core.wording import InputError
from coterie.io.limits import MAX_BYTES, check_limit
from coterie.io.read import read_bytes
from coterie.storage import schema
from coterie.storage.validation import Inconsistent, check_model, check_types
from coterie.tables.model import Model

_HEADER, _CONTENT = "format.json", "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, MemoryError)


def write_model(model: Model, stream: BinaryIO) -> None:
    check_model(model)  # or the fault would show only when the file is needed
    parts: dict[str, bytes] = {}
    names = {record.holder: (name, record) for name, record in schema.records().items()}
    parts[_CONTENT] = json.dumps(_encode(model, parts, names), indent=1, allow_nan=False).encode()
    header = {"format": "coterie", "version": schema.FORMAT_VERSION, "sha256": _digest(parts)}
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in {_HEADER: json.dumps(header).encode(), **parts}.items():
            # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model written by `Grouping.save` or `coterie fit --save`."""
    path = Path(path)
    data = read_bytes(path)
    try:
        return _read_model(data, path.name)
    except InputError:
        raise
    except _DAMAGE + _MALFORMED:
        if _HEADER.encode() not in data[:100]:
            raise InputError(f"{path.name} is not a model saved by coterie.") from None
        raise InputError(f"{path.name} is damaged: it was cut short or altered.") from None


def _read_model(data: bytes, name: str) -> Model:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(name, sum(i.file_size for i in archive.infolist()), MAX_BYTES, "bytes unpacked")
        header = json.loads(archive.read(_HEADER))
        if (version := header["version"]) > schema.FORMAT_VERSION:
            raise InputError(
                f"{name} was saved by a newer coterie, in format version {version:.0f}. "
                f"This one reads up to version {schema.FORMAT_VERSION}. Upgrade coterie."
            )
        parts = {part: archive.read(part) for part in archive.namelist() if part != _HEADER}
    if header != {"format": "coterie", "version": version, "sha256": _digest(parts)}:
        raise Inconsistent("wrong checksum")
    model = _decode(schema.upgraded(json.loads(parts[_CONTENT]), version), parts, schema.records())
    if not isinstance(model, Model):
        raise Inconsistent("no model")
    check_model(model)
    return model


def _digest(parts: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(parts):
        digest.update(name.encode() + hashlib.sha256(parts[name]).digest())
    return digest.hexdigest()


def _encode(
    value: Any, parts: dict[str, bytes], names: dict[type, tuple[str, schema.Record]]
) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return [_encode(item, parts, names) for item in value]
    if isinstance(value, np.ndarray):
        name, buffer = f"{len(parts)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        parts[name] = buffer.getvalue()
        return {"array": name}
    name, record = names[type(value)]
    held = {key: getattr(value, attribute) for key, attribute in record.attributes.items()}
    return {
        "class": name,
        "fields": {key: _encode(item, parts, names) for key, item in held.items()},
    }


def _decode(value: Any, parts: dict[str, bytes], records: dict[str, schema.Record]) -> Any:
    match value:
        case list():
            return tuple(_decode(item, parts, records) for item in value)
        case {"float": text}:
            return float(text)
        case {"array": name}:
            return np.load(io.BytesIO(parts[name]), allow_pickle=False)
        case {"class": name, "fields": fields}:
            if name not in records or not fields.keys() <= records[name].attributes.keys():
                raise InputError(
                    "The model uses a method that this coterie lacks. Upgrade coterie."
                )
            holder, attributes = records[name]
            held = {attributes[key]: _decode(item, parts, records) for key, item in fields.items()}
            check_types(holder, held)
            return holder(**held)
    return value
