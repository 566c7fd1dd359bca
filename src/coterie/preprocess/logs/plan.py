"""Chooses what to derive from a log's columns, and notices a log that was given without `--per`."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from coterie.core.wording import InputError, listed, printable, quoted
from coterie.io.spelling import exact_keys, has_id_name, name_key, unused_name
from coterie.io.streams.stream import joined, some_rows
from coterie.io.table import Table
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.logs.rollup import Measure, Rollup
from coterie.preprocess.overrides import Given, Overrides, roles_in
from coterie.preprocess.readers import DaysBefore, Duration
from coterie.preprocess.roles import assign_roles
from coterie.preprocess.whole_numbers import PEOPLE, VISITS, serial_words

_SAMPLE, _FEWEST_ENTITIES, _MOST_SAMPLED = 20_000, 30, 200_000
_MOST_SHARES = 12
_QUANTITIES, _PRICES = {"quantity", "qty", "units"}, {"price", "unitprice", "unitcost"}
_TOTALS = {"total", "amount", "revenue", "sales", "subtotal"}
# Adding these up means nothing.
_RATES = _PRICES | {"rate", "rating", "score", "discount", "percent", "pct", "%", "age", "ratio"}


def summed_up(log: Table, overrides: Overrides) -> tuple[Rollup, Table, list[Column]]:
    """The recipe, the entities and their columns. An option may name a column of either table."""
    per = log.require(str(overrides.per))
    if overrides.id and log.find(overrides.id) != per:
        raise InputError("With --per, its column names the rows, so --id cannot name another.")
    named = [(name, given) for name, given in overrides.named() if log.find(name) != per]
    in_log = roles_in(log, [(name, given) for name, given in named if log.find(name)])
    sample = _some_entities(log, per)
    # What is only described is still derived, by the kind of its cells.
    kinds = {n: given for n, given in in_log.items() if given.role != Role.DESCRIBED}
    columns = assign_roles(sample, kinds | {per: Given(Role.ID)}, are_lines=True)
    columns = sorted((c for c in columns if c.name != per), key=lambda c: name_key(c.name))
    columns = [c for c in columns if c.role not in (Role.IGNORED, Role.CONSTANT)]
    keys = exact_keys(sample.frame[per])
    steady = [c for c in columns if _is_steady(sample.frame[c.name], keys)]
    varying = [c for c in columns if c.name not in {one.name for one in steady}]
    if keys.n_unique() == len(keys):
        raise InputError(f"No {quoted(per)} repeats in {log.name}, so it is no log. Drop --per.")

    dated = [c.name for c in varying if c.name in in_log and in_log[c.name].role == Role.DATE]
    dated += [c.name for c in varying if c.role == Role.DATE and c.reason != "times of day"]
    dated.sort(
        key=lambda n: (n not in in_log, not VISITS & {*serial_words(n)}, "date" not in name_key(n))
    )
    dates, ages = DaysBefore.of(log, dated[0]) if dated else (None, None)
    described = {n for n, given in in_log.items() if given.role == Role.DESCRIBED}
    described |= {c.name for c in varying if c.role == Role.DESCRIBED}
    kept = [c for c in steady if c.role not in (Role.ID, Role.TEXT) or c.name in in_log]
    taken = {name.casefold() for name in (per, *(c.name for c in kept))}
    measures = [
        one
        if one.way == "mean" and one.name in in_log
        else replace(one, name=unused_name(one.name, taken))
        for one in _measures(sample, varying, dated[:1], described)
    ]
    measures += [Measure(c.name, "same", (c.name,)) for c in kept]
    rollup, table = Rollup(per, tuple(measures), dates).fitted(log, ages)
    if unused := [c.name for c in columns if c.name not in rollup.columns]:
        note = f"Derived nothing from {listed(map(quoted, unused), 10)}."
        table = replace(table, notes=(*table.notes, note))

    given = {per: Given(Role.ID, reason="one row for each")}
    places = {c.name for c in varying if c.role == Role.PLACE}
    for one in measures:
        role = Role.DESCRIBED if described.intersection(one.sources) else Role.MEASUREMENT
        cells = table.frame[one.name]
        is_usable = cells.n_unique() > 1 and 2 * cells.null_count() <= len(cells)
        if one.way != "same" and one.name not in places and is_usable:
            given[one.name] = Given(role, reason=one.reason)
    own = [(name, one) for name, one in named if not log.find(name) or table.find(name)]
    if unknown := [name for name, _ in own if not table.find(name)]:
        raise InputError(
            f"{log.name} has no column {quoted(unknown[0])}. {log.list_columns()} "
            f"{table.list_columns().replace('Its', 'The derived', 1)}"
        )
    if overrides.weight and not table.find(overrides.weight):
        raise InputError(f"The weight must be the same in all the lines of one {quoted(per)}.")
    return rollup, table, assign_roles(table, given | roles_in(table, own))


def _some_entities(log: Table, per: str) -> Table:
    """All the lines of some entities, whatever the order of the lines."""
    cells = log.frame[per]
    rows = cells.is_not_null().to_numpy()
    if not rows.any():
        raise InputError(f"Column {quoted(per)} of {log.name} is empty.")
    if log.whole is not None:
        return _some_entities_of_stream(log, per)
    if rows.sum() > _SAMPLE:
        hashes = cells.hash().to_numpy()
        cut = np.partition(hashes[rows], _SAMPLE)[_SAMPLE]
        # Where a few entities fill the sample, it would not show how they differ.
        if len(np.unique(hashes[hashes <= cut])) >= _FEWEST_ENTITIES:
            rows = rows & (hashes <= cut)
    lines = np.flatnonzero(rows) + 1 if log.lines is None else log.lines[rows]
    return replace(log, frame=log.frame.filter(rows), lines=lines, pandas_source=None)


def _some_entities_of_stream(sample: Table, per: str) -> Table:
    """Where a few entities have very many lines, only some of those are taken."""
    assert sample.whole is not None
    hashes = np.sort(sample.frame[per].drop_nulls().hash().to_numpy())
    wanted = hashes[: 1 + len(hashes) * _SAMPLE // sample.n_rows]
    cut = max(wanted[-1], np.unique(hashes)[:_FEWEST_ENTITIES][-1])
    step = 1 + int((hashes <= cut).mean() * sample.n_rows / _MOST_SAMPLED)

    def pick(block: Table) -> Table:
        cells = block.frame[per]
        rows = np.flatnonzero((cells.hash().to_numpy() <= cut) & cells.is_not_null().to_numpy())
        return some_rows(block, rows[::step])

    return replace(joined(list(sample.whole(pick))), n_whole=None, positions=None)


def _is_steady(cells: pl.Series, keys: pl.Series) -> bool:
    """Whether it is a fact about the entity: nearly all that have several lines keep one value."""
    lines = pl.DataFrame({"key": keys, "cell": cells.hash()}).filter(cells.is_not_null())
    counts = lines.group_by("key").agg(n=pl.len(), values=pl.col("cell").n_unique())
    several = counts.filter(pl.col("n") > 1)["values"].to_numpy()
    return bool((several > 1).sum() <= max(0.02 * len(several), len(several) >= 10))


def _measures(
    sample: Table, columns: Sequence[Column], dated: list[str], described: set[str]
) -> Iterator[Measure]:
    def first(words: set[str], among: Sequence[Column]) -> str | None:
        return next((c.name for c in among if words.intersection(serial_words(c.name))), None)

    yield Measure("lines", "lines")
    ids = [c for c in columns if c.role in (Role.ID, Role.TEXT) and _is_serial(c.name)]
    if visit := first(VISITS, ids):
        if sample.frame[visit].n_unique() < 0.9 * sample.frame.height:
            yield Measure("visits", "visits", (visit,))
    elif dated:
        yield Measure("active_days", "days", (*dated,))
    for name in dated:
        yield Measure("days_since_last", "recency", (name,))
        yield Measure("days_first_to_last", "span", (name,))

    amounts = [c for c in columns if c.numbers and (not c.reader or c.reader == Duration())]
    used = [c for c in amounts if c.name not in described]
    quantity, price = first(_QUANTITIES, used), first(_PRICES, used)
    if quantity and price and quantity != price and not first(_TOTALS, used):
        yield Measure("amount_total", "sum", (quantity, price))
        yield Measure("amount_mean", "mean", (quantity, price))
        amounts = [c for c in amounts if c.name not in (quantity, price)]
    for column in amounts:
        name, reader = column.name, Duration() if column.reader else None
        if column.role == Role.PLACE:
            yield Measure(name, "mean", (name,))
            continue
        if _RATES.isdisjoint(serial_words(name)) or _TOTALS.intersection(serial_words(name)):
            yield Measure(f"{name}_total", "sum", (name,), reader=reader)
        yield Measure(f"{name}_mean", "mean", (name,), reader=reader)
    for column in columns:
        if levels := column.levels:
            values = [pair for pair in zip(levels.keys, levels.labels, strict=True) if pair[0]]
            # Of two values, one share says it all.
            for key, label in values[len(values) == 2 : _MOST_SHARES]:
                yield Measure(f"{column.name}_{label}_share", "share", (column.name,), key)


def _is_serial(name: str) -> bool:
    words = serial_words(name)
    return (
        has_id_name(name)
        or len(words) == 1
        or words[-1] in ("id", "no", "nr", "num", "number", "#")
    )


def log_advice(table: Table, columns: Sequence[Column], id_column: str | None) -> list[str]:
    """A note if an ID repeats a lot: one of people, or any where no other ID names the rows."""
    found = []
    for column in columns:
        words = serial_words(column.name)
        of_people = words[0] in PEOPLE and _is_serial(column.name)
        unnamed = column.role == Role.ID and has_id_name(column.name) and id_column is None
        if unnamed or (of_people and column.role in (Role.ID, Role.TEXT, Role.CATEGORY)):
            cells = table.frame[column.name].drop_nulls()
            if 10 <= (count := cells.n_unique()) <= len(cells) / 3:
                found.append((not of_people, column.name, len(cells) / count))
    if not found:
        return []
    _, name, lines = min(found)
    command = shlex.join(["coterie", "fit", str(table.path), "--per", name])
    advice = printable(command) if table.path else f"per={printable(repr(name))}"
    return [
        f"This looks like a log, with about {lines:,.0f} lines for each {quoted(name)}, and these "
        f"are groups of lines. For one row each, use: {advice}"
    ]
