import pytest
from support.tables import customers, save


@pytest.fixture
def table(tmp_path):
    """Customers, of whom the first has no values, so that positions and rows differ."""
    frame = customers()
    frame[0, "spend"] = frame[0, "weight"] = None
    return save(tmp_path / "customers.csv", frame)


@pytest.fixture
def hints(tmp_path):
    return tmp_path / "hints.csv"
