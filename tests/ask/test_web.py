from http.client import HTTPConnection
from threading import Thread
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect
from support.browser import chromium
from support.commands import refusal, run
from support.tables import HOSTILE, customers, read_csv, save

from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare
from coterie.tables.conversation import Conversation
from coterie.tables.settings import Settings
from coterie.web import listen

MARKUP = HOSTILE[1] + "{{7*7}}"


@pytest.fixture
def table(tmp_path):
    frame = customers().with_columns(
        pl.col("customer_id") + "<b>", region=MARKUP + pl.col("region")
    )
    return save(tmp_path / "customers.csv", frame.rename({"spend": MARKUP}))


@pytest.fixture
def address(table, hints):
    server, address = listen(Conversation(prepare(read_table(table)), Settings(), hints))
    Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    assert server.socket.getsockname()[0] == "127.0.0.1"
    yield address
    server.shutdown()


def send(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def test_answer_undo_reload_and_download(address, table, hints, tmp_path):
    with chromium() as browser:
        page, problems, requests = browser.new_page(viewport={"width": 360, "height": 700}), [], []
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: problems.append(event))
        page.on("request", lambda request: requests.append(request))

        def reach(number):
            expect(page.locator("#number")).to_have_text(str(number), timeout=120_000)
            page.wait_for_load_state()
            return page.inner_text("#pair"), page.inner_html("#map")

        page.goto(address)
        first = reach(1)
        assert first[0].count(MARKUP) == 3
        assert page.locator("b, body script").count() == 0
        assert page.locator("#map .asked").count() == 2
        page.click("[value=same]")
        second = reach(2)
        assert second[1] != first[1]
        page.keyboard.press("d")
        reach(3)
        page.keyboard.press("z")
        assert reach(2) == second
        page.reload()
        assert reach(2) == second
        page.dblclick("[value=unsure]")
        reach(3)
        with page.expect_download() as download:
            page.click("a:text('CSV')")
        downloaded = download.value.path().read_bytes()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert problems == []
        assert {urlsplit(request.url).netloc for request in requests} == {urlsplit(address).netloc}
        assert not any(request.headers.get("referer") for request in requests)
    assert [row["relation"] for row in read_csv(hints)] == ["same", "unsure"]
    run("fit", table, "--hints", hints, "-o", tmp_path / "fitted.csv")
    assert downloaded == (tmp_path / "fitted.csv").read_bytes()


def test_requests_need_the_token_and_the_host(address, hints):
    query, answer = "?" + urlsplit(address).query, "turn=0&reply=same"
    for path in ("/", "/groups.csv", "/groups.xlsx", "/page.css", "/page.js", "/reply"):
        body = answer if path == "/reply" else None
        for wrong in ("", "?token=", "?token=%C3%A9", query[:-1]):
            assert send(address, path + wrong, body).status == 403
        assert send(address, path + query, body, Host="other.example").status == 400
        if body is None:
            response = send(address, path + query)
            assert response.status == 200
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert read_csv(hints) == []


def test_a_stale_reply_is_not_recorded(address, hints):
    path = "/reply?" + urlsplit(address).query
    for turn, reply in [(0, "same"), (0, "same"), (1, "unsure"), (2, "undo"), (2, "undo")]:
        assert send(address, path, f"turn={turn}&reply={reply}").status == 303
    assert send(address, path, "turn=3&reply=perhaps").status == 400
    assert [row["relation"] for row in read_csv(hints)] == ["same"]


def test_a_busy_port_is_refused(address, table, hints):
    port = urlsplit(address).port
    assert "another --port" in refusal("ask", table, "--hints", hints, "--web", "--port", port)
