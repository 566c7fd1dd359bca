"""Which columns of two tables hold the groups, and which the IDs."""

from dataclasses import dataclass, replace

from coterie.compare.join import Side
from coterie.core.wording import InputError, quoted
from coterie.io.numbers import sample_of
from coterie.io.spelling import as_text, has_id_name, name_key
from coterie.io.table import Reading, Table
from coterie.preprocess.roles import RESULT_NAME, assign_roles, naming_columns


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """What the user says about a comparison. `spellings` is 'merge', 'keep' or None."""

    id: str | None = None
    b_id: str | None = None
    a_column: str | None = None
    b_column: str | None = None
    by_position: bool = False
    skip_missing: bool = False
    spellings: str | None = None


def choose_sides(a: Table, b: Table, pairing: Pairing) -> tuple[Side, Side]:
    """A side's `id` is the one given or found, whether or not the other side has one."""
    if pairing.by_position and (pairing.id or pairing.b_id):
        raise InputError("Give --id or --by-position, not both.")
    a_label, b_label = (
        table.require(name) if name else table.find("cluster")
        for table, name in ((a, pairing.a_column), (b, pairing.b_column))
    )
    a_ids = [a.require(pairing.id)] if pairing.id else _id_candidates(a, a_label)
    b_name = pairing.b_id or pairing.id
    b_ids = [b.require(b_name)] if b_name else _id_candidates(b, b_label)
    if not b_name and (common := [name for name in a_ids if b.find(name) not in (None, b_label)]):
        a_ids, b_ids = common, [b.require(common[0])]
    elif a_ids and b_ids and not (b_name or pairing.by_position or a is b):
        raise InputError(
            f"{a.name} seems to have IDs in {quoted(a_ids[0])}, and {b.name} in "
            f"{quoted(b_ids[0])}. If they are the same IDs, name them with --id and --b-id. "
            "Otherwise give --by-position."
        )
    a_label, b_label = a_label or _only_other(a, a_ids), b_label or _only_other(b, b_ids)
    if a is not b:
        # Where one file leaves the choice open, the other's column is the one to look for.
        a_label, b_label = a_label or a.find(b_label or ""), b_label or b.find(a_label or "")
    return _side(a, a_label, a_ids, "--a-column"), _side(b, b_label, b_ids, "--b-column")


def shared_columns(a: Side, b: Side) -> list[str]:
    """The columns of `a` that describe the rows themselves, and that `b` has too."""
    theirs = {name_key(name) for name in b.table.frame.columns if name != b.column}
    mine = (name for name in a.table.frame.columns if name != a.column)
    return [name for name in mine if name_key(name) in theirs and not RESULT_NAME.fullmatch(name)]


def _only_other(table: Table, ids: list[str]) -> str | None:
    others = [c.name for c in table.frame if c.name not in ids[:1] and c.null_count() < len(c)]
    return others[0] if len(others) == 1 else None


def _side(table: Table, label: str | None, ids: list[str], option: str) -> Side:
    if label is None:
        raise InputError(
            f"Say which column of {table.name} holds the groups, with {option}. "
            f"{table.list_columns()}"
        )
    return Side(table, label, ids[0] if ids else None)


def _id_candidates(table: Table, label: str | None) -> list[str]:
    """The columns by which `fit` would name the rows, likeliest first.

    After them come IDs with too many repeats or too few rows for that, which are not to be passed
    over in silence.
    """
    frame = table.frame
    if frame.width == 1 and name_key(frame.columns[0]) != "id":
        return []
    names = [name for name in frame.columns if name != label and not RESULT_NAME.fullmatch(name)]
    # No ID depends on the decimal mark, so an open one is no reason to refuse.
    others = replace(
        table, frame=frame.select(names), reading=Reading(decimal=table.decimal or ".")
    )
    sound = naming_columns(assign_roles(others, {}))

    def is_flawed_id(name: str) -> bool:
        if name_key(name) == "id":
            return True
        leads = name == frame.columns[0] and not frame[name].dtype.is_temporal()
        if not (leads or has_id_name(name)):
            return False
        sample = as_text(sample_of(frame[name])).str.strip_chars()
        distinct = sample.n_unique() / max(len(sample), 1)
        whole = not sample.str.contains(r"^[-+]?\d*[.,]\d+$").any()
        return distinct > 0.5 and (
            has_id_name(name) or (whole and (frame.width == 2 or distinct == 1))
        )

    return sound + [name for name in names if name not in sound and is_flawed_id(name)]
