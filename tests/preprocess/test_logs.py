import numpy as np
import pandas as pd
import pytest
from support.business import orders
from support.tables import same_partition

import coterie
from coterie.core.wording import InputError
from coterie.io.read import read_table


@pytest.fixture(scope="module")
def grouping():
    return coterie.fit_table(orders(), per="Customer", clusters=2)


def test_the_derived_columns_are_those_of_pandas(grouping):
    lines = orders().assign(
        amount=lambda t: t.Quantity * t.UnitPrice, web=lambda t: t.channel == "web"
    )
    day = pd.to_datetime(lines.InvoiceDate).dt.normalize()
    each = lines.assign(ago=(day.max() - day).dt.days).groupby("customer", sort=False)
    wanted = each.agg(
        lines=("ago", "size"),
        visits=("InvoiceNo", "nunique"),
        days_since_last=("ago", "min"),
        days_first_to_last=("ago", np.ptp),
        amount_total=("amount", "sum"),
        amount_mean=("amount", "mean"),
        channel_web_share=("web", "mean"),
        country=("country", "first"),
    ).reset_index()
    pd.testing.assert_frame_equal(grouping.rows.iloc[:, :-4], wanted, check_dtype=False)
    assert same_partition(grouping.labels, np.arange(60) % 2)


def test_a_saved_model_takes_the_next_log(grouping, tmp_path):
    grouping.save(tmp_path / "m")
    model = coterie.load(tmp_path / "m")
    placed = model.predict(orders("2024-04-01", seed=1))
    assert placed["cluster"].tolist() == grouping.labels.tolist()
    short = model.place(read_table(orders("2024-04-01", days=10)))
    assert any("covers 9 days, but the groups were found on 89" in note for note in short.notes())
    with pytest.raises(InputError, match=r"lacks 1 column .* 'UnitPrice'"):
        model.predict(orders().drop(columns="UnitPrice"))


def test_the_order_of_the_lines_changes_nothing():
    preparer = coterie.TablePreparer(per="customer")
    forwards, backwards = (preparer.fit_transform(lines) for lines in (orders(), orders()[::-1]))
    np.testing.assert_array_equal(forwards, backwards[::-1])


def test_capitals_in_the_header_change_nothing():
    preparer = coterie.TablePreparer(per="customer")
    plain, loud = map(preparer.fit_transform, (orders(), orders().rename(columns=str.upper)))
    np.testing.assert_array_equal(plain, loud)


def test_options_name_columns_of_the_log_or_derived_ones():
    preparer = coterie.TablePreparer(per="customer", ignore=["channel", "lines"], describe="visits")
    names = ["amount_mean", "amount_total", "days_first_to_last", "days_since_last"]
    assert list(preparer.fit(orders()).get_feature_names_out()) == names
    with pytest.raises(InputError, match=r"no column 'lanes'.* 'InvoiceNo'.* derived .* 'lines'"):
        coterie.fit_table(orders(), per="customer", ignore="lanes")


def test_lines_without_an_id_are_counted():
    lines = orders()
    lines.loc[[3, 4], "customer"] = None
    notes = coterie.fit_table(lines, per="customer", method="fcm").summary["notes"]
    assert "Left out 2 lines with no 'customer', first on row 4." in notes


def test_a_log_without_per_gets_the_command(tmp_path):
    orders().to_csv(path := tmp_path / "my log.csv", index=False)
    summary = coterie.fit_table(path, method="fcm", clusters=2).summary
    assert summary["notes"][0].endswith(f"coterie fit '{path}' --per customer")
    assert summary["columns"][0]["role"] == "id"


@pytest.mark.parametrize("n_kinds", [2, 4])
def test_amounts_add_up_however_often_they_are_blank(n_kinds):
    lines = orders()
    kind, names = np.arange(len(lines)) % 9 % n_kinds, ["debit", "credit", "fee", "tax"][:n_kinds]
    lines = lines.assign(**{name: lines.UnitPrice.where(kind == k) for k, name in enumerate(names)})
    rows = coterie.fit_table(lines, per="customer", clusters=2).rows
    for name in names:
        wanted = lines.groupby("customer", sort=False)[name].sum()
        np.testing.assert_allclose(rows[f"{name}_total"], wanted)


def test_a_column_that_gives_nothing_is_named():
    lines = orders().assign(comment=lambda t: "Line " + t.index.astype(str))
    notes = coterie.fit_table(lines, per="customer", clusters=2).summary["notes"]
    assert any(note.startswith("Derived nothing from 'comment'") for note in notes)
