from threading import Thread

import pytest
from support.browser import chromium
from support.tables import customers, save

from coterie.pipeline import FitOptions
from coterie.web import Exploration, listen


@pytest.fixture
def table(tmp_path):
    """Customers, of whom the first has no values, so that positions and rows differ."""
    frame = customers()
    frame[0, "spend"] = frame[0, "weight"] = None
    return save(tmp_path / "customers.csv", frame)


@pytest.fixture
def hints(tmp_path):
    return tmp_path / "hints.csv"


@pytest.fixture
def start():
    """Serves a table under these options of `fit`, and gives the page's address."""
    servers = []

    def serve(table, asking=False, **options):
        server, address = listen(Exploration(table, FitOptions.of(options), asking), 0, asking)
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        assert server.socket.getsockname()[0] == "127.0.0.1"
        servers.append(server)
        return address

    yield serve
    for server in servers:
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    def open_page(address, **options):
        page = browser.new_page(**options)
        page.goto(address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
