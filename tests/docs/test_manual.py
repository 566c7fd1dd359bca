"""The examples in the README and the manual run, and print what they show."""

import doctest
import re
import shlex
import socketserver
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from distributed import LocalCluster
from markdown_it import MarkdownIt
from support.business import orders, survey, tickets
from support.commands import run

import coterie
from coterie.tables.demo import demo_table

ROOT = Path(__file__).parents[2]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_python(block, names):
    exec(block, names)


def run_session(block, names):
    test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    result = doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False)
    assert result.attempted
    assert not result.failed
    names.update(test.globs)


def run_shell(block, _):
    for line in re.split(r"\n|&&", block.replace("\\\n", "")):
        if line.split()[:1] == ["coterie"]:
            run_command(line)


def run_transcript(block, _):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        line, shown = step.split("\n", 1)
        printed = run_command(line)
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


def run_command(line):
    with own_scheduler(shlex.split(line, comments=True)[1:]) as arguments:
        return run(*arguments, input="same\nquit\n")


@contextmanager
def own_scheduler(arguments):
    """The arguments, with any scheduler's address replaced by that of one started here."""
    if "--scheduler" not in arguments:
        yield arguments
        return
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        arguments[arguments.index("--scheduler") + 1] = cluster.scheduler_address
        yield arguments


RUNNERS = {"python": run_python, "pycon": run_session, "sh": run_shell, "console": run_transcript}


def examples(page):
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            is_command = re.search(r"^coterie ", token.content, re.MULTILINE)
            language = "sh" if is_command and not token.info else token.info
            if language in RUNNERS:
                yield RUNNERS[language], token.content


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(examples(page))
]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the pages name, and a reader who closes the question page at once."""
    monkeypatch.chdir(tmp_path)
    table = demo_table()
    table.write_csv("customers.csv")
    table.write_excel("customers.xlsx")
    Path("tickets.txt").write_text("\n".join(tickets()[0]["message"]), encoding="utf-8")
    table.head(400).write_csv("january.csv")
    table.tail(200).write_csv("february.csv")
    table.select("customer_id", cluster="channel").write_csv("before.csv")
    table.select("customer_id", cluster=pl.col("visits_per_month") > 9).write_csv("after.csv")
    survey().write_csv("survey.csv")
    orders().to_csv("orders.csv", index=False)
    orders("2024-04-01").to_csv("next-orders.csv", index=False)
    for folder in ("events", "new-events"):
        Path(folder).mkdir()
        table.write_parquet(f"{folder}/0.parquet")

    def press_ctrl_c(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(socketserver.BaseServer, "serve_forever", press_ctrl_c)


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page):
    names = {"__name__": "__main__"}
    for runner, block in examples(page):
        runner(block, names)


def test_the_readme_links_to_every_page_and_to_nothing_missing():
    targets = re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    linked = {ROOT / target for target in targets}
    assert [path for path in linked if not path.exists()] == []
    assert set(ROOT.glob("docs/*.md")) - linked == {ROOT / "docs" / "index.md"}


def test_the_api_page_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(coterie.__all__) <= set(re.findall(r"^::: coterie\.(\w+)$", text, re.MULTILINE))
