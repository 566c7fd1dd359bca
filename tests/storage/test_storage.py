import contextlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import customers, same_partition

import coterie
from coterie.cluster.registry import METHODS
from coterie.core.wording import InputError
from coterie.storage import archive as storage

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.coterie"
    frame = customers().with_columns(notes=pl.format("private remark {}", pl.int_range(150) % 5))
    coterie.fit_table(frame, use_categories=True, save=path)
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes, sign=False):
    parts = parts_of(path) | changes
    if sign:
        header = json.loads(parts.pop("format.json"))
        parts = {"format.json": json.dumps(header | {"sha256": storage._digest(parts)}), **parts}
    with zipfile.ZipFile(path.with_name("changed.coterie"), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return archive.filename


@pytest.mark.parametrize("method", METHODS)
def test_fit_save_load_and_predict_gives_the_fitted_labels(tmp_path, method):
    rng = np.random.default_rng(0)
    frame = customers().with_columns(
        pl.col("weight") + pl.Series(rng.normal(0, 4, 150)).scatter([3, 50], None),
        skewed=pl.Series(rng.lognormal(np.arange(150) % 3, 0.4)),
    )
    grouping = coterie.fit_table(frame, method=method, save=tmp_path / "m.coterie")
    predicted = coterie.load(tmp_path / "m.coterie").predict(frame)
    assert grouping.n_clusters > 1
    assert predicted["cluster"].to_list() == grouping.labels.tolist()


@pytest.mark.parametrize("metric", ["cosine", "mahalanobis", "chebyshev"])
def test_the_metric_is_saved(tmp_path, metric):
    grouping = coterie.fit_table(customers(), method="peaks", metric=metric, save=tmp_path / "m")
    new = customers(seed=1)
    assert coterie.load(tmp_path / "m").predict(new).equals(grouping.predict(new))


@pytest.mark.parametrize("version", range(1, storage.FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", METHODS)
def test_files_of_every_format_version_still_predict(version, method):
    model = coterie.load(SAVED / f"v{version}-{method}.coterie")
    assert same_partition(model.predict(customers(30, seed=5))["cluster"], np.arange(30) % 3)


def test_a_model_holds_no_ids_and_no_free_text(saved):
    parts = parts_of(saved)
    assert {Path(name).suffix for name in parts} == {".json", ".npy"}
    assert b"spend" in parts["model.json"]
    assert not any(word in b"".join(parts.values()) for word in (b"C001", b"private", b"customer"))


@given(st.floats(0.01, 0.9999))
def test_a_cut_file_is_refused(saved, share):
    data, path = saved.read_bytes(), saved.with_name("cut.coterie")
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match="cut short or altered"):
        coterie.load(path)


@given(st.floats(0, 0.9999))
def test_a_flipped_byte_is_refused_or_harmless(saved, share):
    data, path = bytearray(saved.read_bytes()), saved.with_name("flipped.coterie")
    data[int(share * len(data))] ^= 0x55
    path.write_bytes(data)
    with contextlib.suppress(InputError):
        again = io.BytesIO()
        storage.write_model(coterie.load(path), again)
        assert again.getvalue() == saved.read_bytes()


def test_an_edited_file_is_refused(saved):
    edited = parts_of(saved)["model.json"].replace(b"spend", b"spent")
    with pytest.raises(InputError, match="altered"):
        coterie.load(rewritten(saved, {"model.json": edited}))


def test_a_newer_file_is_refused(saved):
    with pytest.raises(InputError, match="newer coterie, in format version 99"):
        coterie.load(rewritten(saved, {"format.json": b'{"version": 99}'}))


def test_pickles_and_unknown_classes_are_never_loaded(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        coterie.load(rewritten(saved, {"0.npy": pickled.getvalue()}, sign=True))
    foreign = b'{"class": "pathlib.Path", "fields": {}}'
    with pytest.raises(InputError, match="that this coterie lacks"):
        coterie.load(rewritten(saved, {"model.json": foreign}, sign=True))


def test_another_kind_of_file_is_refused():
    with pytest.raises(InputError, match="not a model saved by coterie"):
        coterie.load(__file__)
