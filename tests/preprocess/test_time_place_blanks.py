from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import pairwise
from support.tables import customers, same_partition

import coterie
from coterie.core.wording import InputError

TRUTH = np.arange(150) % 3
NOISE = np.random.default_rng(0).normal(size=(6, 150))


def round_trip(frame, tmp_path, **options):
    """The grouping into three, which is right also when its saved model places the rows."""
    grouping = coterie.fit_table(frame, clusters=3, save=tmp_path / "m", **options)
    assert same_partition(grouping.labels, TRUTH)
    assert same_partition(coterie.load(tmp_path / "m").predict(frame)["cluster"], TRUTH)
    return grouping


@pytest.mark.parametrize("spell", [timedelta, lambda seconds: str(timedelta(seconds=seconds))])
def test_durations_are_measurements(tmp_path, spell):
    seconds = (np.array([600, 1800, 3000])[TRUTH] + 30 * NOISE[0]).round()
    frame = pl.DataFrame({"call_length": [spell(seconds=own) for own in seconds]})
    grouping = round_trip(frame, tmp_path)
    assert grouping.groups[grouping.labels[2]].traits[0].text.startswith("call_length: typically ")


def test_a_date_counts_back_from_the_latest(tmp_path):
    ago = (np.array([20, 200, 400])[TRUTH] + 5 * NOISE[0]).round()
    frame = pl.DataFrame({"seen": [date(2024, 6, 1) - timedelta(own) for own in ago]})
    grouping = round_trip(frame.select(pl.all().dt.strftime("%d/%m/%Y")), tmp_path, date="seen")
    assert grouping.groups[grouping.labels[2]].medians["seen"] == np.median(ago[2::3]) - ago.min()
    later = frame.select(pl.all() + timedelta(days=365))
    assert grouping.predict(later)["cluster"].to_list() == grouping.labels.tolist()
    assert grouping.predict(frame[2])["cluster"][0] == grouping.labels[2]


def test_a_year_of_birth_is_an_age():
    grouping = coterie.fit_table(customers().with_columns(Year_Birth=1960 + 10 * pl.Series(TRUTH)))
    assert sorted(group.medians["Year_Birth"] for group in grouping.groups) == [44, 54, 64]


@pytest.mark.parametrize(
    "centres", [[(70, 180), (72, 170), (66, -170)], [(0, 180), (50, 0), (-30, -60)]]
)
def test_places_keep_their_distances_on_the_globe(tmp_path, centres):
    north, east = np.array(centres)[TRUTH].T + 0.2 * NOISE[:2]
    frame = pl.DataFrame({"y": north, "x": (east + 180) % 360 - 180})
    grouping = round_trip(frame, tmp_path, location=("y", "x"))
    ours = pairwise.euclidean_distances(grouping.fit.matrix)
    true = pairwise.haversine_distances(np.radians(frame.to_numpy()))
    assert np.corrcoef(ours.ravel(), true.ravel())[0, 1] > 0.98
    named = coterie.TablePreparer().fit(frame.rename({"y": "home_lat", "x": "HomeLon"}))
    assert set(named.roles_.values()) == {"place"}
    with pytest.raises(InputError, match="is no latitude"):
        coterie.fit_table(frame, location=("x", "y"))


def test_a_value_under_a_limit_is_low(tmp_path):
    lead = [
        f"{4 * k + 0.2 * e:.2f}" if k else "<0.05" for k, e in zip(TRUTH, NOISE[0], strict=True)
    ]
    grouping = round_trip(pl.DataFrame({"lead": lead}), tmp_path)
    assert grouping.groups[grouping.labels[0]].medians["lead"] == 0.025


def test_blanks_are_zeros_in_a_pivot_table_but_not_at_random(tmp_path):
    amounts = 80 + 10 * NOISE.T
    pivot = pl.DataFrame(np.where(np.arange(6) // 2 == TRUTH[:, None], amounts, np.nan))
    assert 0 in round_trip(pivot, tmp_path).groups[0].medians.values()
    gappy = pl.DataFrame(
        np.where(np.random.default_rng(1).random((150, 6)) < 0.35, np.nan, amounts)
    )
    assert set(coterie.TablePreparer().fit(gappy).reasons_.values()) == {"numbers"}


def test_the_code_of_a_region_is_no_amount():
    frame = pl.DataFrame({"Region": TRUTH + 1, "stores_per_region": TRUTH + 1})
    assert list(coterie.TablePreparer().fit(frame).roles_.values()) == ["category", "measurement"]


def test_columns_that_share_a_scale_keep_it():
    components = (NOISE - NOISE.mean(axis=1, keepdims=True)).T[:, :4]
    components = np.linalg.svd(components, full_matrices=False)[0] * [8, 4, 2, 1]
    auto, each = (
        coterie.TablePreparer(scale=s).fit_transform(components) for s in ("auto", "each")
    )
    np.testing.assert_allclose(auto.std(axis=0) / auto.std(axis=0)[-1], [8, 4, 2, 1])
    np.testing.assert_allclose(each.std(axis=0), 1, atol=0.1)


def test_a_very_wide_table_goes_through_its_components(monkeypatch, tmp_path):
    monkeypatch.setattr("coterie.preprocess.prepare.MOST_FEATURES", 250)
    X = np.random.default_rng(0).normal(size=(150, 300)) + 2 * (
        np.arange(300) % 3 == TRUTH[:, None]
    )
    X[0, 0] = np.nan
    assert round_trip(pl.DataFrame(X), tmp_path, method="fcm").fit.matrix.shape == (150, 149)
