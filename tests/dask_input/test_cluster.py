"""On a real cluster of two worker processes."""

import json

import dask.array as da
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.cli import main
from coterie.cluster.sampling.subsample import TableSweep

CENTERS = [[0, 0], [9, 0], [0, 9]]
X, TRUTH = make_blobs([30_000, 25_000, 20_000], centers=CENTERS, cluster_std=1.5, random_state=0)


@pytest.fixture(scope="module")
def rows(client):
    return da.from_array(X, 25_000).persist()


def test_fuzzy_c_means_gives_the_labels_of_the_local_run(rows):
    local, spread = (coterie.FuzzyCMeans(3, tol=1e-7).fit(table) for table in (X, rows))
    assert len(spread.sample_indices_) < len(X)
    assert (spread.labels_.compute() == local.labels_).all()
    # The two runs learn from different rows which few are outliers.
    assert spread.cluster_centers_ == pytest.approx(local.cluster_centers_, abs=2e-3)


def test_auto_cluster_finds_the_same_groups(client):
    table = np.vstack([X, np.random.default_rng(0).normal(200, 1, (40, 2))])
    local, spread = (coterie.AutoCluster().fit(t) for t in (table, da.from_array(table, 40_000)))
    labels = spread.labels_.compute()
    assert spread.n_clusters_ == local.n_clusters_ == 4
    assert adjusted_rand_score(local.labels_, labels) > 0.99
    assert np.flatnonzero(labels == 3).tolist() == list(range(len(X), len(table)))


def test_the_command_line_works_on_the_cluster(client, tmp_path):
    (tmp_path / "in").mkdir()
    for part, block in enumerate(np.split(X[:3000], 3)):
        pl.DataFrame(block, ["x", "y"]).write_parquet(tmp_path / "in" / f"{part}.parquet")
    command = ["fit", f"{tmp_path}/in", "--method", "fcm", "-o", f"{tmp_path}/out", "--json"]
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    result = CliRunner().invoke(main, [*command, "--scheduler", client.scheduler.address])
    assert json.loads(result.stdout)["n_clusters"] == 3
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    labels = pl.read_parquet(tmp_path / "out")["cluster"]
    assert adjusted_rand_score(TRUTH[:3000], labels) > 0.98


def test_a_fit_survives_the_loss_of_a_worker(client, rows, monkeypatch):
    model = coterie.FuzzyCMeans(3, tol=0, max_iter=3)
    centers, labels = model.fit(rows).cluster_centers_, model.labels_.compute()
    holder = next(iter(client.who_has(rows).values()))[0]
    sweep, passes = TableSweep.sums, []

    def sweep_and_kill(*arguments):
        passes.append(sweep(*arguments))
        if len(passes) == 1:
            client.restart_workers([holder])  # kills the process, with the blocks that it held
        return passes[-1]

    monkeypatch.setattr(TableSweep, "sums", sweep_and_kill)
    assert (model.fit(rows).cluster_centers_ == centers).all()
    assert (model.labels_.compute() == labels).all()
    assert holder not in client.nthreads()
