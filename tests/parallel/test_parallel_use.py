from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.parallel import map_blocks, reporting_to

NAMES = ["AutoCluster", "DensityPeaks", "FuzzyCMeans", "MSCAPC", "AffinityPropagation"]
X = make_blobs(30_000, 4, centers=6, cluster_std=1.5, random_state=0)[0]


@pytest.mark.parametrize("name", NAMES)
def test_two_python_threads_get_what_one_core_gets(name):
    method = getattr(coterie, name)
    alone = method(n_jobs=1).fit(X)
    with ThreadPoolExecutor(2) as pool:
        for model in pool.map(lambda _: method().fit(X), range(2)):
            np.testing.assert_array_equal(model.labels_, alone.labels_)
            np.testing.assert_array_equal(model.confidence_, alone.confidence_)


def test_fits_work_in_joblibs_processes():
    models = [coterie.AutoCluster(), coterie.DensityPeaks()]
    expected = [model.fit_predict(X) for model in models]
    found = joblib.Parallel(2, max_nbytes=1000)(joblib.delayed(m.fit_predict)(X) for m in models)
    np.testing.assert_array_equal(found, expected)


def test_long_work_reports_its_progress():
    seen = []
    with reporting_to(lambda done, total: seen.append((done, total))):
        map_blocks(lambda block: None, 50, 10)
    assert sorted(seen) == [(done, 5) for done in range(5)]
