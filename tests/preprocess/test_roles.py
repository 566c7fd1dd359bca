import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils import estimator_checks
from support.tables import customers

from coterie import TablePreparer
from coterie.compare.detect_columns import Pairing, choose_sides
from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare
from coterie.preprocess.roles import assign_roles

RNG = np.random.default_rng(0)
POINTS = customers().select("spend", "weight").to_pandas()
NAMES = "salary_at_hire full_time_salary income_to_date response_time jobs_created orders_num pay"


def roles(source):
    return {column.name: column.role for column in assign_roles(read_table(source), {})}


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.parametrize("span", [(26_000, 66_000), (39_000, 41_000), (19e6, 21e6)])
def test_amounts_are_measurements_whatever_their_name(name, span):
    assert roles(POINTS.assign(**{name: RNG.integers(*span, 150)}))[name] == "measurement"


@pytest.mark.parametrize("name", ["hire_date", "DateOfBirth", "created_at", "last_updated"])
def test_day_numbers_under_a_dates_name_are_dates(name):
    assert roles(POINTS.assign(**{name: RNG.integers(44_000, 46_000, 150)}))[name] == "date"


def test_an_unnamed_index_is_no_measurement(tmp_path):
    frame = POINTS.set_axis(RNG.choice(9000, 150, replace=False))
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv")
    for source in (*tmp_path.iterdir(), pd.read_csv(tmp_path / "t.csv")):
        assert sorted(roles(source).values()) == ["id", "measurement", "measurement"]


def test_a_coded_categorical_is_a_category(tmp_path):
    frame = POINTS.assign(branch=pd.Categorical(RNG.integers(1, 5, 150)))
    frame.to_parquet(tmp_path / "t.parquet")
    assert roles(frame)["branch"] == roles(tmp_path / "t.parquet")["branch"] == "category"


@pytest.mark.parametrize(("usual", "role"), [("{}.5", "measurement"), ("2024-01-{:02}", "date")])
def test_a_period_in_the_rows_does_not_change_a_role(usual, role):
    cells = pl.Series("x", [usual.format(1 + i % 27) if i % 10 else "pending" for i in range(9500)])
    assert roles(cells.to_frame()) == roles(cells.shuffle(0).to_frame()) == {"x": role}


def test_fit_and_compare_take_the_same_column_for_the_id():
    names = customers()["customer_id"]
    frame = customers().select(
        zone_code="Z" + names, account_key=names, cluster="region", x="spend"
    )
    table = read_table(frame)
    side, _ = choose_sides(table, read_table(frame), Pairing())
    assert side.id == prepare(table).id_column == "account_key"


@estimator_checks.parametrize_with_checks([TablePreparer()])
def test_the_preparer_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_the_preparer_names_its_output_as_scikit_learn_expects(check):
    check("TablePreparer", TablePreparer())


def test_the_preparer_refuses_an_array_of_another_width():
    preparer = TablePreparer().fit(POINTS.to_numpy())
    with pytest.raises(ValueError, match="X has 3 features"):
        preparer.transform(np.c_[np.ones(150), POINTS])


def test_the_preparer_takes_a_dask_frame():
    np.testing.assert_array_equal(
        TablePreparer().fit_transform(dd.from_pandas(POINTS, 3)),
        TablePreparer().fit_transform(POINTS),
    )


def test_one_number_among_words_is_a_label():
    assert roles(POINTS.assign(age=["Under 65"] * 20 + ["65+"] * 130))["age"] == "category"


@pytest.mark.parametrize("name", ["Kundennummer", "Rechnungsnr"])
def test_german_serial_numbers_are_ids(name):
    assert roles(POINTS.assign(**{name: np.arange(150) ** 2}))[name] == "id"
