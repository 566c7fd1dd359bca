import pytest
from support.tables import customers, save


@pytest.fixture
def table(tmp_path):
    return save(tmp_path / "customers.csv", customers())
