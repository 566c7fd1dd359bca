import json
import os
import subprocess
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from support.browser import PHONE
from support.commands import refusal, run
from support.tables import customers, read_csv, save
from werkzeug.serving import BaseWSGIServer

import coterie
from coterie.pipeline import FitOptions
from coterie.web import exploration

AWKWARD = '-it\'s <b>$(echo no)`echo no` "!x"; *'


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def press(page, selector, outcome="done", how="click"):
    with page.expect_response(lambda response: "notice=" in response.url, timeout=120_000):
        getattr(page, how)(selector)
    page.wait_for_selector("body:not(.busy)")
    assert page.get_attribute("#notice", "class") == outcome, page.inner_text("#notice")
    return page.inner_text("#notice")


def set_role(page, column, role, outcome="done"):
    control = page.get_by_label(f"The role of {column}", exact=True)
    control.select_option(role)
    return press(page, f"#set-{control.get_attribute('id')}", outcome)


def download(page, link):
    with page.expect_download() as started:
        (page.get_by_role("link", name=link) if isinstance(link, str) else link).click()
    started.value.save_as(path := Path(started.value.suggested_filename))
    return path


def repeated(page):
    """The page's rows, once the command, as a real shell reads it, has given the same."""
    needed = [download(page, link) for link in page.locator("#repeat a").all()]
    command = page.text_content("#command")
    shell = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True)
    program, *words, _ = os.fsdecode(shell.stdout).split("\0")
    assert program == "coterie"
    run(*words, "-o", "again.csv")
    rows, again = download(page, "Rows"), Path("again.csv")
    assert rows.read_bytes() == again.read_bytes()
    frame = pl.read_csv(rows)
    for path in (*needed, rows, again):
        path.unlink()
    return frame


def test_a_role_a_size_and_a_name_are_repeated_by_the_command(start, visit, tmp_path):
    table = save(tmp_path / "-my $table's\n.csv", customers().rename({"spend": AWKWARD}))
    page, problems, hosts = visit("about:blank"), [], set()
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: problems.append(event))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.goto(start(Path(table.name)))
    page.fill("#name-1", name := f"={AWKWARD}, too")
    press(page, "#rename-1")
    expect(page.locator("#rename-1")).to_be_focused()
    set_role(page, AWKWARD, "describe")
    expect(page.locator("#columns tr", has_text=AWKWARD)).to_contain_text("described")
    page.select_option("#use", "no")
    press(page, "#set-use")
    assert page.locator("h3", has_text=name).count() == 1
    assert repeated(page)["cluster_name"].to_list().count("'" + name) == 50
    page.fill("#size", "1")
    assert "1 group " in press(page, "#make")
    assert "cluster_name" not in repeated(page)
    press(page, "#automatic")
    assert page.locator("h3", has_text=name).count() == 1
    assert (problems, page.locator("b").count(), len(hosts)) == ([], 0, 1)
    assert list(tmp_path.iterdir()) == [table]


def test_sizes_are_compared_and_an_alternative_is_taken(start, visit, tmp_path):
    from sklearn.datasets import load_iris

    page = visit(start(save(tmp_path / "iris.csv", pl.DataFrame(load_iris().data))))
    first = repeated(page)
    press(page, "#alternative-1")
    assert not repeated(page)["cluster"].equals(first["cluster"])
    page.get_by_role("link", name="Questions").click()
    expect(page.locator("#notice.failed")).to_contain_text("first answer")
    press(page, "#first")
    page.fill("#largest", "4")
    press(page, "#compare")
    assert "--clusters 3-4" in page.inner_text("#command")
    press(page, "#size-4")
    assert repeated(page)["cluster"].n_unique() == 4


def test_a_row_is_found_moved_and_moved_back_by_touch(start, visit, table):
    page = visit(start(table), **PHONE)
    before = repeated(page)["cluster"].to_list()
    page.fill("#query", "C004")
    page.tap("#found button")
    page.select_option("#target", str(before[5]))
    assert "Moved 1 row" in press(page, "#move", how="tap")
    expect(page.locator("#found")).to_contain_text(f"C004: group {before[5]}")
    assert repeated(page)["cluster"].to_list() == [*before[:4], before[5], *before[5:]]
    page.tap("#found button")
    assert "A hint ties" in press(page, "#move", "failed", "tap")
    press(page, "#unmove", how="tap")
    assert "--hints" not in page.inner_text("#command")
    assert repeated(page)["cluster"].to_list() == before
    page.locator("#map use").last.tap(force=True)
    assert page.inner_text("#pointed").startswith(page.inner_text("#moving") + ":")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_answers_and_names_go_to_their_files_and_into_every_download(start, visit, table, hints):
    names, output = Path("names.csv"), Path("out.csv")
    page = visit(start(table, hints=hints, names=names, output=output))
    page.fill("#name-2", "Regulars")
    press(page, "#rename-2")
    page.get_by_role("link", name="Questions").click()
    press(page, "#unsure")
    expect(page.locator("#groups")).to_contain_text("Regulars")
    page.get_by_role("link", name="Groups").click()
    set_role(page, "joined", "ignore")
    assert (len(read_csv(hints)), read_csv(names)) == (1, [{"cluster": "2", "name": "Regulars"}])
    assert page.locator("#repeat a").count() == 0
    rows = repeated(page)
    press(page, "#write")
    assert pl.read_csv(output).equals(rows)
    workbook = pl.read_excel(download(page, "Workbook"), engine="openpyxl")
    assert workbook["cluster_name"].equals(rows["cluster_name"])
    assert coterie.load(download(page, "Model")).predict(table)["cluster"].equals(rows["cluster"])
    report = download(page, "Report").read_text("utf-8")
    assert "Regulars" in report
    assert "token" not in report


def test_questions_are_answered_after_a_change(start, visit, table, hints):
    page = visit(start(table, hints=hints))
    set_role(page, "joined", "ignore")
    page.get_by_role("link", name="Questions").click()
    assert "Saved" in press(page, "#unsure")
    assert len(read_csv(hints)) == 1


def test_a_refused_change_leaves_the_last_good_state(start, visit, table):
    address = start(table)
    page, stale = visit(address), visit(address)
    page.fill("#name-0", "Big")
    press(page, "#rename-0")
    shown = page.inner_text("#report"), page.inner_text("#command")
    assert "region" in set_role(page, "region", "measurement", "failed")
    page.fill("#size", "900")
    assert "900 groups" in press(page, "#make", "failed")
    page.fill("#name-1", "big")
    assert "taken" in press(page, "#rename-1", "failed")
    assert (page.inner_text("#report"), page.inner_text("#command")) == shown
    press(page, "#make")
    stale.fill("#name-1", "Late")
    assert "another tab" in press(stale, "#rename-1", "failed")


def test_a_slow_step_shows_progress(start, visit, table, monkeypatch):
    page, seen, fit = visit(start(table)), Event(), exploration.fit_as_asked
    monkeypatch.setattr(exploration, "fit_as_asked", lambda *given: seen.wait(30) and fit(*given))
    page.click("#make")
    expect(page.locator("#progress:visible")).to_contain_text("Finding groups")
    seen.set()
    expect(page.locator("h1")).to_contain_text("as asked", timeout=60_000)
    expect(page.locator("#progress")).to_be_hidden()


def test_moves_in_a_cloud_keep_the_numbers_that_fit_gives(tmp_path, hints):
    table = save(tmp_path / "t.csv", pl.DataFrame(np.random.default_rng(0).random((120, 2))))
    explored = exploration.Exploration(table, FitOptions.of({"hints": hints, "clusters": 3}))
    for row in range(4):
        group = (explored.grouping().labels[row] + 1) % 3
        explored.move(row, group)
        again = coterie.fit_table(table, hints=hints, clusters=3).labels
        assert again[row] == group
        assert again.tolist() == explored.grouping().labels.tolist()


def test_the_command_holds_a_long_file_whole_as_the_page_does(tmp_path, short_streams):
    table = save(tmp_path / "long.csv", customers(1000))
    command = exploration.Exploration(table, FitOptions.of({})).command({})
    assert command.text.endswith(f"--hints {command.needs['hints']}")


def test_the_command_writes_its_outputs_at_the_end_and_never_over_an_input(table, monkeypatch):
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", BaseWSGIServer.server_close)
    options = [table, "--ordered", "region=North,East,Süd", "--clusters", "2", "--json"]
    assert json.loads(run("explore", *options, "-o", "a.csv")) == json.loads(
        run("fit", *options, "-o", "b.csv")
    )
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert "?view=questions" in run("ask", table, "--hints", "h.csv", "--web")
    for option in ("-o", "--hints", "--names"):
        assert "it is an input" in refusal("explore", table, option, table)
    assert "one file" in refusal("explore", table.parent)
