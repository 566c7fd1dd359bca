import pytest
from distributed import Client, LocalCluster

from coterie.cluster.sampling import subsample


@pytest.fixture
def small_sample(monkeypatch):
    """Lets small tables be much larger than their sample."""
    monkeypatch.setattr(subsample, "SAMPLE_ROWS", 600)
    monkeypatch.setattr(subsample, "_LANDMARKS", 60)


@pytest.fixture(scope="module")
def client():
    """Two worker processes, on loopback only."""
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected
