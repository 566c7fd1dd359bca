import numpy as np
import polars as pl
import pytest
from support.browser import chromium
from support.tables import HOSTILE, customers

import coterie
from coterie.cluster.assignment import Assignment
from coterie.cluster.result import ClusterResult
from coterie.grouping import Grouping
from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare
from coterie.report.rowmap import draw_map
from coterie.tables.fit import Fit
from coterie.tables.grouped import GroupedTable
from coterie.tables.settings import Settings


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a report on a phone's screen. It must fit, stay quiet and ask for nothing."""
    page, events, path = (
        browser.new_page(viewport={"width": 360, "height": 700}),
        [],
        tmp_path / "r.html",
    )
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: events.append(request.url))

    def open_report(table, **options):
        coterie.fit_table(table, report=path, **options)
        page.goto(path.as_uri())
        return page

    yield open_report
    assert events == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.close()


def test_the_report_explains_the_groups_and_names_rows(open_report):
    page = open_report(customers().rename({"spend": "消费金额"}))
    assert page.inner_text("h1") == "3 groups found in 150 rows"
    assert page.locator("article").count() == 3
    assert "high 消费金额" in page.inner_text("body")
    assert page.locator("#map use").count() == 150
    assert page.locator("img").count() >= 1
    mark = page.locator("#map use").first
    mark.hover(force=True)
    assert page.inner_text("#pointed").endswith(", in group 0")
    assert page.inner_text("#pointed")[:4] in customers()["customer_id"]


def test_no_groups(open_report):
    page = open_report(np.random.default_rng(0).normal(size=(300, 3)))
    assert page.inner_text("h1") == "No groups found in 300 rows"
    assert page.locator("article").count() == 0


def test_broken_hints_are_listed(open_report):
    hints = pl.DataFrame({"a": ["C000"] * 2, "b": ["C003"] * 2, "relation": ["same", "different"]})
    page = open_report(customers(), method="mscapc", hints=hints, hints_may_be_wrong=True)
    assert "Kept 1 of 2 hints" in page.inner_text("body")
    assert "C000 and C003" in page.inner_text("body")


def test_hostile_names_and_cells_stay_text(open_report):
    text = HOSTILE[1] + "<img src=x>{{7*7}}"
    frame = customers().with_columns(
        customer_id=HOSTILE[1] + pl.col("customer_id"), region=text + pl.col("region")
    )
    page = open_report(frame.rename({"spend": text, "weight": "w" * 300}))
    assert f"high {text}" in page.inner_text("body")
    assert f"{text}North" in page.inner_text("body")
    assert page.locator("#map title").first.text_content().startswith(HOSTILE[1])
    assert page.locator("script").count() == 1


def result_with(labels, **more):
    placed = Assignment(labels, np.ones(len(labels)), np.full(len(labels), -1))
    return ClusterResult(assignment=placed, assigner=None, n_clusters=labels.max() + 1, **more)


def test_a_million_rows_stay_under_five_megabytes(tmp_path):
    n = 1_000_000
    labels = np.arange(n) % 4
    frame = pl.DataFrame({"id": np.arange(n), "x": np.random.default_rng(0).normal(10 * labels)})
    prepared = prepare(read_table(frame))
    # The known answer stands in for a method, whose own time is not under test here.
    density, delta = np.random.default_rng(0).random((2, n))
    known = result_with(labels, density=density, delta=delta, center_rows=np.arange(4))
    fit = Fit(prepared, Settings(), known, prepared.features.matrix, np.arange(n), None)
    Grouping(fit, GroupedTable(fit)).report(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 5_000_000


def test_groups_that_overlap_on_the_map_keep_their_numbers_apart():
    points = np.random.default_rng(0).normal(size=(2000, 2))
    prepared, rows = prepare(read_table(points)), np.arange(2000)
    result = result_with(rows % 2)
    fit = Fit(prepared, Settings(), result, prepared.features.usable_matrix(), rows, None)
    first, second = np.array(draw_map(fit).numbers)[:, 1:]
    assert 18 <= np.abs(first - second).max() < 40
