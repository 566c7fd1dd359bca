import pickle
from inspect import signature

import numpy as np
import polars as pl
import pytest
from support.tables import customers, same_partition

import coterie
from coterie.cli.fit import fit as fit_command
from coterie.cluster.peaks import fit as peaks
from coterie.core.wording import InputError
from coterie.pipeline import FitOptions


def test_the_keywords_are_the_options_of_the_command_with_the_same_defaults():
    keywords = dict(signature(coterie.fit_table).parameters)
    assert set(keywords) == {option.name for option in fit_command.params} - {"as_json"}
    del keywords["table"]
    assert FitOptions.of({name: one.default for name, one in keywords.items()}) == FitOptions.of({})


@pytest.mark.parametrize(
    "options", [{}, {"method": "affinity"}, {"method": "fcm", "memberships": True}]
)
def test_a_folder_gives_what_its_rows_give_as_one_frame(tmp_path, options):
    frame, folder = customers(), tmp_path / "parts"
    frame[60, "spend"] = frame[60, "weight"] = None
    folder.mkdir()
    for index, part in enumerate(frame.iter_slices(50)):
        part.write_parquet(folder / f"{index}.parquet")
    whole = coterie.fit_table(frame, **options)
    parts = coterie.fit_table(folder, output=tmp_path / "first.parquet", **options)
    parts = pickle.loads(pickle.dumps(parts))
    assert parts.rows.columns == whole.rows.columns
    assert same_partition(parts.labels, whole.labels)
    assert parts.labels[60] == -1
    np.testing.assert_array_equal(parts.estimator.labels_, np.delete(parts.labels, 60))
    if "exemplar" in whole.rows:
        assert parts.rows["exemplar"].equals(whole.rows["exemplar"])
    parts.write(tmp_path / "later.parquet", save=tmp_path / "m")
    for name in ("first.parquet", "later.parquet"):
        assert pl.read_parquet(tmp_path / name).equals(parts.rows)
    assert coterie.load(tmp_path / "m").predict(frame)["cluster"].equals(parts.rows["cluster"])
    with pytest.raises(InputError, match="in the input"):
        parts.write(folder / "0.parquet")


def test_a_bug_in_a_method_is_not_reported_as_bad_input(monkeypatch):
    monkeypatch.setattr(peaks, "numbering", lambda *_: np.ones(2) + np.ones(3))
    with pytest.raises(ValueError, match="broadcast") as caught:
        coterie.fit_table(customers(), method="peaks")
    assert not isinstance(caught.value, InputError)


def test_a_methods_refusal_is_in_the_words_of_the_command():
    with pytest.raises(InputError, match="--clusters 3 is more than the number of distinct rows"):
        coterie.fit_table(pl.DataFrame({"x": [1.5, 1.5, 2.5, 2.5]}), clusters=3)
