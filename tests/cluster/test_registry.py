import pickle
from dataclasses import fields
from inspect import signature

import dask.array as da
import numpy as np
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.cluster.inputs import Dataset
from coterie.cluster.registry import METHODS, Ability
from coterie.core.lazy import Deferred

X, _ = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@each_method
def test_abilities_and_defaults_are_those_of_the_estimator(method):
    estimator, params = getattr(coterie, method.estimator)(), method.params()
    assert estimator._params() == params
    arguments = signature(estimator.fit).parameters
    assert method.can(Ability.HINTS) == ("must_link" in arguments)
    assert "sample_weight" in arguments
    assert method.can(Ability.METRIC) == ("metric" in {field.name for field in fields(params)})
    assert method.can(Ability.MEMBERSHIPS) == hasattr(estimator, "predict_membership")


@each_method
def test_a_renumbered_result_still_agrees_with_itself(method):
    before = method.fit(Dataset(X), method.params(n_clusters=3))
    numbers = np.array([2, 0, 1])
    result = before.renumbered(numbers)
    np.testing.assert_array_equal(result.labels, numbers[before.labels])
    np.testing.assert_array_equal(result.assigner.assign(X).labels, result.labels)
    assert result.assigner.assign(result.centers).labels.tolist() == [0, 1, 2]
    if result.center_rows is not None:
        assert result.labels[result.center_rows].tolist() == [0, 1, 2]
    if method.can(Ability.MEMBERSHIPS):
        np.testing.assert_array_equal(result.memberships.argmax(axis=1), result.labels)


@each_method
def test_an_estimator_fitted_on_dask_pickles(method):
    model = getattr(coterie, method.estimator)().fit(da.from_array(X, chunks=(60, 2)))
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.labels_.compute(), model.labels_.compute())
    np.testing.assert_array_equal(copy.predict(X), model.predict(X))


def test_deferred_work_runs_once_and_only_when_called_for():
    calls = []
    value = Deferred(lambda: calls.append(1) or 7)
    assert not calls
    assert (value(), pickle.loads(pickle.dumps(value))(), calls) == (7, 7, [1])
