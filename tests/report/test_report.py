import base64
import itertools
import re

import numpy as np
import polars as pl
import pytest
from scipy.spatial import KDTree
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import silhouette_score
from support.browser import chromium
from support.tables import HOSTILE, customers, save

import coterie
from coterie.cluster.assignment import Assignment
from coterie.cluster.result import ClusterResult
from coterie.grouping import Grouping
from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare
from coterie.report import finder, rowmap
from coterie.report.rowmap import draw_map
from coterie.tables.demo import demo_table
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
        browser.new_page(viewport={"width": 360, "height": 700}, has_touch=True),
        [],
        tmp_path / "r.html",
    )
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: events.append(request.url))

    def open_report(table, **options):
        grouping = table if isinstance(table, Grouping) else coterie.fit_table(table, **options)
        grouping.report(path)
        page.grouping = grouping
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
    assert ": group 0 (" in page.inner_text("#pointed")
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
    page = open_report(
        frame.rename({"spend": text, "weight": "w" * 300}), names={0: "</script>" + text}
    )
    page.fill("#query", "C000")
    assert page.inner_text("#found").startswith(HOSTILE[1])
    assert page.locator("article h3").first.inner_text() == "</script>" + text
    assert f"high {text}" in page.inner_text("body")
    assert f"{text}North" in page.inner_text("body")
    assert page.locator("#map title").first.text_content().startswith(HOSTILE[1])
    assert page.locator("script").count() == 2  # the rows, and the page's own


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


def known(table, labels):
    """A grouping with these labels, for a page whose look does not rest on any method."""
    prepared, rows = prepare(read_table(table), discrete=True), np.arange(len(labels))
    matrix = prepared.features.usable_matrix()
    fit = Fit(prepared, Settings(), result_with(labels), matrix, rows, None)
    return Grouping(fit, GroupedTable(fit))


def places(page):
    place = "m => [m.x.baseVal.value, m.y.baseVal.value]"
    return np.array(page.evaluate(f"[...document.querySelectorAll('#map use')].map({place})"))


def picture(page, title):
    source = page.get_attribute(f"img[alt='{title}']", "src")
    return base64.b64decode(source.partition(",")[2]).decode()


@pytest.mark.parametrize("by", ["keys", "mouse", "touch"])
def test_any_row_is_found_whether_drawn_or_not(open_report, monkeypatch, by):
    monkeypatch.setattr(rowmap, "_MOST_POINTS", 100)
    page = open_report(demo_table())
    drawn, rows = page.locator("#map title").all_text_contents(), page.grouping.rows
    assert "All 600 rows can be found" in page.inner_text("#finder")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "query"
    for is_drawn in (True, False):
        row = rows.filter(pl.col("customer_id").is_in(drawn) == is_drawn).row(0, named=True)
        page.fill("#query", row["customer_id"].lower())
        if by == "keys":
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
        else:
            (page.click if by == "mouse" else page.tap)("#found button")
        facts = (
            rf"{row['customer_id']}: group {row['cluster']} .*confidence {row['confidence']:.0%}"
        )
        assert re.match(
            rf"{facts}; runner-up: group {row['runner_up']}", page.inner_text("#pointed")
        )
        assert (page.get_attribute("#ring", "r") != "0") == is_drawn
    page.fill("#query", "nobody")
    assert page.inner_text("#count") == "No row matches."


def test_the_limit_of_the_search_is_stated(open_report, monkeypatch):
    monkeypatch.setattr(rowmap, "_MOST_POINTS", 50)
    monkeypatch.setattr(finder, "MOST_ROWS", 100)
    assert re.search(
        "Only a sample .* up to 100 rows", open_report(customers()).inner_text("#finder")
    )


@pytest.mark.parametrize(("suffix", "word"), [(".csv", "line"), (".xlsx", "row")])
def test_a_rows_name_leads_to_it_in_a_spreadsheet(open_report, tmp_path, suffix, word):
    page = open_report(save(tmp_path / f"t{suffix}", customers().drop("customer_id")))
    for group, card in enumerate(page.locator("article").all()):
        numbers = re.findall(rf"{word} (\d+)", card.locator(".typical").inner_text())
        assert [page.grouping.labels[int(n) - 2] for n in numbers] == [group] * 3
    page.fill("#query", "12")
    assert page.inner_text("#found").startswith(f"{word} 12: group {page.grouping.labels[10]}")


def test_repeated_ids_are_told_apart(open_report, tmp_path):
    frame = customers().with_columns(pl.col("customer_id").replace("C001", "C000"))
    page = open_report(save(tmp_path / "t.csv", frame), id="customer_id")
    page.fill("#query", "C000")
    assert page.locator("#found bdi").all_inner_texts() == ["C000 (line 2)", "C000 (line 3)"]


def test_long_headers_and_ids_are_read_in_full(open_report):
    a, b = (f"{'How much, ' * 5}{word}{' in the last year' * 5}" for word in ("food", "wine"))
    frame = customers().with_columns(customer_id="x" * 90 + pl.col("customer_id"))
    page = open_report(frame.rename({"spend": a, "weight": b}), id="customer_id")
    for part in (".cards", "#profile", "#columns"):
        assert a in page.inner_text(part)
        assert b in page.inner_text(part)
    assert set(page.locator("#map title").all_text_contents()) == set(frame["customer_id"])
    assert all(a in g.rule.text or b in g.rule.text for g in page.grouping.groups)


def test_silhouettes_are_in_the_metric_of_the_fit(open_report):
    rng = np.random.default_rng(0)
    angles = np.arange(300) % 3 * 2.1 + rng.normal(0, 0.02, 300)
    rays = rng.uniform(1, 9, (300, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    page = open_report(rays, method="peaks", metric="cosine", clusters=3)
    matrix, labels = page.grouping.fit.matrix, page.grouping.labels
    truth = silhouette_score(matrix, labels, metric="cosine")
    assert truth > silhouette_score(matrix, labels) + 0.1
    assert f"The mean is {truth:.2f}, by cosine distance" in page.inner_text("body")


def test_only_doubtful_rows_are_borderline(open_report):
    page = open_report(load_iris().data)
    setosa, other = (page.locator("article").nth(page.grouping.labels[row]) for row in (0, 70))
    assert "Borderline" not in setosa.inner_text()
    shown = re.findall(r"row (\d+) \(confidence (\d+)%", other.locator(".borderline").inner_text())
    assert shown
    for row, figure in shown:
        assert round(100 * page.grouping.rows["confidence"][int(row) - 1]) == int(figure) <= 80


def test_traits_compare_fairly(open_report):
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    x, y = rng.normal(np.array([[10, 30, 50], [5, 25, 5]])[:, labels], 0.3)
    first, second, _ = (
        open_report(known(pl.DataFrame({"x": x, "y": y}), labels)).locator("article").all()
    )
    assert re.search(r"\ny: typically 5, like group 2 \(\w+ others: 25\)", first.inner_text())
    assert re.search(r"middling x: typically 30 \(others: (9.9|10) to 50\)", second.inner_text())
    assert "high y" in second.inner_text()


def test_identical_rows_can_be_seen(open_report):
    frame = pl.DataFrame({"a": ["x"] * 80 + ["y"] * 20, "b": ["p"] * 80 + ["q"] * 20})
    marks = places(open_report(known(frame, np.repeat([0, 1], [80, 20]))))
    assert len(np.unique(marks.round(), axis=0)) == 100
    assert np.ptp(marks[:80, 0]) / np.ptp(marks[80:, 0]) == pytest.approx(2, abs=0.3)
    assert ((marks > 0) & (marks < [640, 440])).all()


def test_a_flat_search_for_the_cutoff_is_not_drawn(open_report):
    page = open_report(customers(), method="bayes-peaks")
    assert np.ptp(page.grouping.estimator.history_["score"]) < 0.01
    assert page.locator("img").count() == 2
    assert "Search for the cutoff" not in page.inner_text("body")


def test_noise_has_no_pictures(open_report):
    page = open_report(np.random.default_rng(0).normal(size=(300, 2)), method="fcm")
    assert "No groups" in page.inner_text("h1")
    assert page.locator("img").count() == 0


def test_the_numbers_under_a_picture_stay_apart(open_report):
    labels = np.repeat(np.arange(14), [100] * 4 + [8] * 10)
    points = np.random.default_rng(0).normal(10 * labels[:, None], size=(480, 2))
    drawn = picture(open_report(known(points, labels)), "How well rows fit")
    starts = re.findall(r'<!-- (\d+) -->\s*<g transform="translate\(([\d.]+)', drawn)
    assert len(starts) >= 6
    for (number, left), (_, right) in itertools.pairwise(starts):
        assert float(right) - float(left) > 6.4 * len(number) + 3  # a digit is 6.4 points wide


def test_signs_money_and_gaps_are_as_typed(open_report):
    frame = customers().select(
        pl.format("-${}", "spend").alias("debt >= limit"),
        region=pl.col("region").replace("Süd", "NA"),
    )
    text = open_report(frame, use_categories=False).inner_text("body")
    assert "debt >= limit ≥ -$" in text
    assert "debt ≥" not in text
    assert "$-" not in text
    assert "region is North" in text
    assert "NA" not in text


def test_dark_mode_high_contrast_and_print(open_report):
    page = open_report(demo_table())

    def colour(selector, part="backgroundColor"):
        found = page.eval_on_selector(selector, f"one => getComputedStyle(one).{part}")
        return [float(x) for x in re.findall(r"[\d.]+", found)[:3]]

    page.emulate_media(color_scheme="dark")
    assert max(colour("body")) < 50
    assert min(colour("body", "color") + colour("#map text", "fill")) > 200
    page.emulate_media(forced_colors="active")
    assert colour(".bar") not in (colour(".bar span"), colour(".bar i"))
    page.emulate_media(media="print", forced_colors="none")
    assert min(colour("body")) == 255
    assert not page.is_visible("#finder")
    # What may not be broken is all that can leave the foot of a page blank. A4 is 1,123 high.
    page.set_viewport_size({"width": 718, "height": 1123})
    whole = "[...document.all].filter(e => getComputedStyle(e).breakInside == 'avoid')"
    assert page.evaluate(f"Math.max(...{whole}.map(e => e.offsetHeight))") < 1123 / 3
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})


def test_sizes_and_the_profile_are_shown(open_report):
    page = open_report(customers(), clusters=(2, 3))
    assert page.inner_text("#sizes .chosen").startswith("3 chosen")
    cells = page.locator("#profile tr", has_text="spend (median)").locator("td")
    spend = [float(text.replace(",", "")) for text in cells.all_inner_texts()]
    assert sorted(spend[:3]) == pytest.approx([1500, 4500, 7500], abs=100)
    assert cells.nth(int(np.argmax(spend))).get_attribute("class") == "above"


def test_dozens_of_groups_lie_apart_and_take_a_line_each(open_report):
    points, labels = make_blobs(900, 20, centers=30, cluster_std=5, random_state=0)
    page = open_report(known(points, labels))
    marks, groups = places(page), np.sort(labels)
    assert (groups[KDTree(marks).query(marks, 2)[1][:, 1]] == groups).mean() > 0.97
    assert "drawn, not measured" in page.inner_text("figcaption")
    assert page.locator("details.group").count() == page.locator("#map text").count() == 30
