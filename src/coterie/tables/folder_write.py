"""Place every row of a folder, and write the result whole or not at all."""

import io
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from coterie.tables.folder import Folder, Piece
from coterie.tables.results import Results
from coterie.tables.table import Table
from coterie.tables.wording import InputError, counted
from coterie.tables.write import Writer, check_format, check_outputs, table_writer, write_files


def check_folder_outputs(
    folder: Folder, output: Path | None, files: Sequence[Path | None], inputs: Sequence[Path]
) -> None:
    """An `output` without an extension is to be a new folder. `files` are the other outputs."""
    for path in filter(None, [output, *files]):
        if path.resolve().is_relative_to(folder.path):
            raise InputError(f"Cannot write {path}: it is in the input. Choose another place.")
    if output is not None and output.suffix:
        check_format(output, folder.n_rows)
    elif output is not None and (output.exists() or output.is_symlink()):
        raise InputError(f"Cannot write the folder {output}: it exists. Choose another name.")
    check_outputs([output, *files], [*folder.files, *inputs])


def place_folder(
    folder: Folder,
    place: Callable[[Table], Results],
    n_clusters: int,
    output: Path | None,
    files: Sequence[tuple[Path, Writer]] = (),
) -> dict[str, Any]:
    """Write the rows and the other `files`, and return the groups' sizes and the flags' counts.

    Workers write their pieces into a hidden folder beside the output, which takes its place last.
    """
    draft = None if output is None else output.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    names = {piece: f"part-{index:06}.parquet" for index, piece in enumerate(folder.pieces)}

    def place_piece(piece: Piece) -> tuple[Counter[int], Counter[str]]:
        results = place(piece.read())
        if draft is not None:
            results.table.frame.hstack(results.added_columns()).write_parquet(draft / names[piece])
        flags = Counter({flag: len(rows) for flag, rows in results.flags.items()})
        return Counter(dict(pl.Series(results.assignment.labels).value_counts().rows())), flags

    sizes: Counter[int] = Counter()
    flags: Counter[str] = Counter()
    try:
        if draft is not None:
            draft.mkdir()
        for own_sizes, own_flags in folder.map(place_piece):
            sizes += own_sizes
            flags += own_flags
        if output is None or draft is None:
            write_files(files, folder.files)
        elif output.suffix:
            joined = partial(_join, [draft / name for name in names.values()], output)
            write_files([(output, joined), *files], folder.files)
        else:
            write_files(files, folder.files)
            draft.rename(output)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror or error}.") from None
    finally:
        if draft is not None:
            shutil.rmtree(draft, ignore_errors=True)
    return {
        "table": folder.path.name,
        "n_files": len(folder.files),
        "n_rows": folder.n_rows,
        "n_rows_grouped": sizes.total(),
        "n_clusters": n_clusters,
        "groups": [
            {"cluster": k, "size": sizes[k], "share": sizes[k] / max(sizes.total(), 1)}
            for k in range(n_clusters)
        ],
        "notes": [f"Flagged {counted(count, 'row')}: {flag}." for flag, count in flags.items()],
    }


def _join(parts: list[Path], output: Path, stream: BinaryIO) -> None:
    """One file from the parts. Only a workbook, which has few rows, is held whole."""
    rows = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
    if output.suffix.lower() == ".parquet":
        rows.sink_parquet(stream)
    elif output.suffix.lower() == ".xlsx":
        table_writer(rows.collect(), output)(stream)
    else:
        empty = rows.clear().collect()
        stream.write(header := _as_bytes(empty, output))
        for part in parts:
            frame = pl.read_parquet(part, glob=False, hive_partitioning=False)
            stream.write(_as_bytes(frame.select(empty.columns), output).removeprefix(header))


def _as_bytes(frame: pl.DataFrame, output: Path) -> bytes:
    table_writer(frame, output)(buffer := io.BytesIO())
    return buffer.getvalue()
