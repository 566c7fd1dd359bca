import numpy as np
import pandas as pd
import pytest
from support.tables import same_partition

import coterie
from coterie.core.wording import InputError


def log(start="2024-01-01", days=90, seed=0):
    """Sixty customers. Those with odd numbers come often and spend little."""
    rng = np.random.default_rng(seed)
    buyer = np.repeat(np.arange(60), np.where(np.arange(60) % 2, 30, 6) + rng.integers(0, 3, 60))
    moments = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 24 * days, len(buyer)), "h")
    invoice = np.repeat(np.arange(len(buyer)), 2)
    return pd.DataFrame(
        {
            "InvoiceNo": 500_000 + invoice,
            "customer": [f"C{i}" for i in buyer[invoice]],
            "InvoiceDate": moments[invoice].astype(str),
            "Quantity": rng.integers(3, 6, len(invoice)),
            "UnitPrice": (np.where(buyer[invoice] % 2, 2, 40) + rng.random(len(invoice))).round(2),
            "channel": rng.choice(["web", "shop"], len(invoice), p=[0.3, 0.7]),
            "country": np.array(["DE", "FR", "IT"])[buyer[invoice] % 3],
        }
    )


@pytest.fixture(scope="module")
def grouping():
    return coterie.fit_table(log(), per="Customer", clusters=2)


def test_the_derived_columns_are_those_of_pandas(grouping):
    lines = log().assign(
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
    placed = model.predict(log("2024-04-01", seed=1))
    assert placed["cluster"].tolist() == grouping.labels.tolist()
    short = model.place(coterie.io.read.read_table(log("2024-04-01", days=10)))
    assert any("covers 9 days, but the groups were found on 89" in note for note in short.notes())
    with pytest.raises(InputError, match=r"lacks 1 column .* 'UnitPrice'"):
        model.predict(log().drop(columns="UnitPrice"))


def test_the_order_of_the_lines_changes_nothing():
    preparer = coterie.TablePreparer(per="customer")
    forwards, backwards = (preparer.fit_transform(lines) for lines in (log(), log()[::-1]))
    np.testing.assert_array_equal(forwards, backwards[::-1])


def test_options_name_columns_of_the_log_or_derived_ones():
    preparer = coterie.TablePreparer(per="customer", ignore=["channel", "lines"], describe="visits")
    names = ["amount_mean", "amount_total", "days_first_to_last", "days_since_last"]
    assert list(preparer.fit(log()).get_feature_names_out()) == names
    with pytest.raises(InputError, match=r"no column 'lanes'.* 'InvoiceNo'.* derived .* 'lines'"):
        coterie.fit_table(log(), per="customer", ignore="lanes")


def test_lines_without_an_id_are_counted():
    lines = log()
    lines.loc[[3, 4], "customer"] = None
    notes = coterie.fit_table(lines, per="customer", method="fcm").summary["notes"]
    assert "Left out 2 lines with no 'customer', first on row 4." in notes


def test_a_log_without_per_gets_the_command(tmp_path):
    log().to_csv(path := tmp_path / "my log.csv", index=False)
    summary = coterie.fit_table(path, method="fcm", clusters=2).summary
    assert summary["notes"][0].endswith(f"coterie fit '{path}' --per customer")
    assert summary["columns"][0]["role"] == "id"
