import contextlib
import io
import json
import re
import shutil
import warnings
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.saved_models import new_rows
from support.tables import customers

import coterie
from coterie.cluster.registry import METHODS
from coterie.core.wording import InputError
from coterie.storage import archive as storage
from coterie.storage import schema

SAVED = Path(__file__).parent / "saved"
FILES = sorted(SAVED.glob("*.coterie"))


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


@pytest.mark.parametrize("metric", ["cosine", "mahalanobis", "chebyshev", {"l1": 1, "l2": 2}])
def test_the_metric_is_saved(tmp_path, metric):
    method = "peaks" if isinstance(metric, str) else "affinity"
    grouping = coterie.fit_table(customers(), method=method, metric=metric, save=tmp_path / "m")
    new = customers(seed=1)
    assert coterie.load(tmp_path / "m").predict(new).equals(grouping.predict(new))


def assert_predicts_as_released(path):
    placed = coterie.load(path).predict(new_rows(path.name))[:, -4:]
    released = pl.read_csv(path.with_suffix(".csv"), schema=placed.schema)
    assert placed.equals(released)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_released_files_predict_what_their_release_did(path):
    assert_predicts_as_released(path)


def test_released_files_still_open_once_the_version_is_raised(monkeypatch, saved):
    def rename_blur(model):
        return json.loads(json.dumps(model).replace('"blur"', '"jitter"'))

    before = coterie.load(saved).predict(customers())
    record = schema.records()["categories"]._replace(
        attributes={"codings": "codings", "jitter": "blur"}
    )
    monkeypatch.setitem(schema._RECORDS, "categories", record)
    monkeypatch.setitem(schema.UPGRADES, schema.FORMAT_VERSION, rename_blur)
    monkeypatch.setattr(schema, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)
    assert coterie.load(saved).predict(customers()).equals(before)
    for path in FILES:
        assert_predicts_as_released(path)


def test_the_schema_stores_every_field_of_its_classes():
    for holder, attributes in schema.records().values():
        assert set(attributes.values()) == {field.name for field in fields(holder)}


def array_changes(array):
    """Wrong shapes, types and indices."""
    yield from (array[:-1], array[:0], array[None], np.concatenate([array, array]))
    yield from (array[..., :-1], np.concatenate([array, array], -1), array.astype(str))
    if array.dtype.kind == "i":
        yield from (array - 10**9, array + 10**9, array.astype(float))
    else:
        yield array * np.nan


@pytest.mark.parametrize("name", ["rare", "shoppers-folder", "shoppers-mahalanobis", "mscapc"])
def test_a_signed_file_with_a_wrong_array_is_refused_or_harmless(tmp_path, name):
    path = Path(shutil.copy(SAVED / f"v1-{name}.coterie", tmp_path))
    n_refused = n_tried = 0
    for part, data in parts_of(path).items():
        for array in array_changes(np.load(io.BytesIO(data))) if part.endswith(".npy") else ():
            np.save(changed := io.BytesIO(), array)
            n_tried += 1
            try:
                model = coterie.load(rewritten(path, {part: changed.getvalue()}, sign=True))
            except InputError:
                n_refused += 1
            else:
                assert model.predict(new_rows(name))["cluster"].max() < model.n_clusters
    assert n_refused > 0.7 * n_tried


@pytest.mark.parametrize(
    ("field", "value"),
    [("kind", 7), ("m", 1), ("m", "2"), ("n_clusters", 1), ("spread", 0), ("view", None)],
)
def test_a_signed_file_with_a_wrong_value_is_refused(tmp_path, field, value):
    path = Path(shutil.copy(SAVED / "v1-fcm.coterie", tmp_path))
    content = json.loads(
        parts_of(path)["model.json"], object_hook=lambda d: d | {field: value} if field in d else d
    )
    with pytest.raises(InputError, match="damaged"):
        coterie.load(rewritten(path, {"model.json": json.dumps(content).encode()}, sign=True))


def test_a_scale_that_makes_values_overflow_is_refused(saved):
    content = re.sub(rb'"spread": [^,]+', b'"spread": 1e-320', parts_of(saved)["model.json"])
    model = coterie.load(rewritten(saved, {"model.json": content}, sign=True))
    with warnings.catch_warnings(action="ignore"), pytest.raises(InputError, match="overflow"):
        model.predict(customers())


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
