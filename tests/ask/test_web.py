import os
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from support.browser import PHONE
from support.commands import refusal, run
from support.tables import HOSTILE, customers, read_csv, save

from coterie.web.downloads import DOWNLOADS

MARKUP = HOSTILE[1] + "{{7*7}}"


@pytest.fixture
def table(tmp_path):
    frame = customers().with_columns(
        pl.col("customer_id") + "<b>", region=MARKUP + pl.col("region")
    )
    return save(tmp_path / "customers.csv", frame.rename({"spend": MARKUP}))


@pytest.fixture
def serve(start, hints):
    return lambda table: start(table, asking=True, hints=hints)


@pytest.fixture
def address(serve, table):
    return serve(table)


def at(page, number):
    expect(page.locator("#number")).to_have_text(str(number), timeout=120_000)


def give(page, count):
    """Each reply differs from the last, so that none is taken for a second tap."""
    first = int(page.inner_text("#number"))
    for number in range(first, first + count):
        page.keyboard.press("du"[number % 2])
        at(page, number + 1)


def send(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def test_answer_undo_reload_and_download(browser, address, table, hints, tmp_path):
    with browser.new_context(viewport=PHONE["viewport"]) as context:
        page, problems, requests = context.new_page(), [], []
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
    files = [f"/{name}" for name in (*DOWNLOADS, "page.css", "page.js")]
    for path in ("/", *files, "/progress", "/reply", "/change"):
        body = answer if path in ("/reply", "/change") else None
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


def test_a_second_tap_does_not_answer_the_next_question(visit, address, hints):
    page = visit(address, **PHONE)
    page.clock.install()
    page.clock.pause_at(2e9)
    for number, pause in [(2, 260), (2, 1000), (3, 0)]:
        page.tap("#unsure")
        at(page, number)
        expect(page.locator("body")).not_to_have_class("busy")
        assert len(read_csv(hints)) == number - 1
        page.clock.run_for(pause)


def test_notices_are_true_and_stay_in_their_own_tab(visit, address, hints):
    page, stale = visit(address), visit(address)
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'd', bubbles: true}));"
    page.evaluate(2 * press)
    at(page, 2)
    expect(page.locator("#notice.done")).to_contain_text("Saved")
    assert "moved" in page.inner_text("#notice").lower()
    stale.keyboard.press("s")
    expect(stale.locator("#notice.failed")).to_contain_text("not recorded")
    shade = "getComputedStyle(document.getElementById('notice')).backgroundColor"
    assert page.evaluate(shade) != stale.evaluate(shade)
    page.reload()
    expect(page.locator("#notice")).to_contain_text("Each answer is saved")
    assert len(read_csv(hints)) == 1


@pytest.mark.parametrize(("button", "n_answers"), [("Put back", 7), ("Leave out", 1)])
def test_answers_that_a_spreadsheet_saved_over_are_offered_back(
    visit, address, hints, button, n_answers
):
    page = visit(address)
    give(page, 1)
    opened = hints.read_bytes()
    give(page, 6)
    hints.write_bytes(opened)
    page.keyboard.press("s")
    expect(page.locator("#lost")).to_contain_text("6 answers")
    page.get_by_text(button).click()
    expect(page.locator("#lost")).to_have_count(0)
    assert len(read_csv(hints)) == n_answers


def test_an_edited_file_counts_at_once(visit, address, hints):
    page, same = visit(address), "a,b,relation\nC001<b>,C002<b>,same\n"
    hints.write_text(same + "C002<b>,C001<b>,different\n")
    page.click("a:text('CSV')")
    expect(page.locator("#problem")).to_contain_text("contradict")
    expect(page.locator("#same")).to_be_disabled()
    hints.write_text(same)
    page.reload()
    at(page, 2)
    hints.write_text(same + "C001<b>,C003<b>,same\n")
    with page.expect_download() as download:
        page.click("a:text('CSV')")
    assert pl.read_csv(download.value.path())["cluster"][1:4].n_unique() == 1


def test_a_locked_file_loses_nothing(visit, address, hints, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "The file is in use by another process")

    page = visit(address)
    question = page.inner_text("#pair")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", locked)
        page.click("#same")
        expect(page.locator("#notice.failed")).to_contain_text("Not saved")
    assert (page.inner_text("#pair"), read_csv(hints)) == (question, [])
    page.click("#different")
    at(page, 2)
    assert [row["relation"] for row in read_csv(hints)] == ["different"]


def test_answers_follow_their_rows_when_one_is_added_above(visit, serve, tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 2)).round(3).tolist()
    page = visit(serve(save(tmp_path / "t.csv", [["x", "y"], *rows])))
    asked = [
        float(cell) for cell in page.locator("#pair tbody tr:first-child td").all_inner_texts()
    ]
    page.click("#different")
    at(page, 2)
    page = visit(serve(save(tmp_path / "t.csv", [["x", "y"], [0.5, 0.5], *rows])))
    with page.expect_download() as download:
        page.click("a:text('CSV')")
    assert (
        pl.read_csv(download.value.path()).filter(pl.col("x").is_in(asked))["cluster"].n_unique()
        == 2
    )


def test_all_of_many_long_columns_can_be_read(visit, serve, tmp_path):
    names = [
        f"How satisfied were you, on the whole, with the service in branch {k}" for k in range(40)
    ]
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 40)).round(2), names)
    notes = pl.Series("notes", [f"A remark of some length, which is number {k}" for k in range(60)])
    page = visit(
        serve(save(tmp_path / "t.csv", customers()[:60, :1].hstack(frame).with_columns(notes))),
        **PHONE,
    )
    expect(page.locator("#pair .differs", has_text="notes")).to_be_visible()
    page.tap("summary")
    give(page, 1)
    assert set(names) <= set(page.locator(".pair tbody th bdi:visible").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_focus_stays_and_a_dark_phone_shows_the_groups_at_once(visit, address):
    page = visit(address, color_scheme="dark", **PHONE)
    expect(page.locator("#title")).to_be_focused()  # autofocus waits for a frame after loading
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    at(page, 2)
    expect(page.locator("#different")).to_be_focused()
    expect(page.locator("#sizes")).to_be_in_viewport(ratio=1)
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 26)")
    expect(page.locator("#groups small").first).to_be_visible()
