"""The page's addresses, and what its buttons do."""

import io
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files

from flask import Blueprint, abort, redirect, request, send_file, url_for
from werkzeug import Response

from coterie.core.wording import InputError, printable
from coterie.io.hints import RELATIONS
from coterie.tables.conversation import Notice
from coterie.tables.progress import Progress
from coterie.web.downloads import DOWNLOADS, writer_of
from coterie.web.exploration import Exploration
from coterie.web.roles import ROLES, column_names, with_role
from coterie.web.views import Views

_STALE_REPLY = Notice(
    "That reply was not recorded: the question had been answered in another tab, or the answers "
    "had changed. Here is the current one.",
    failed=True,
)
_STALE_CHANGE = "The groups had changed in another tab or in the hints file. Here they are now."
_ASSETS = {
    "css": (
        "text/css",
        ["report/page.css", "web/live.css", "web/explore.css", "web/questions.css"],
    ),
    "js": (
        "text/javascript",
        ["report/page.js", "report/finder.js", "web/live.js", "web/explore.js"],
    ),
}
_CATEGORIES = {"": None, "yes": True, "no": False}


class _Step(Progress):
    message = ""

    def step(self, message: str) -> None:
        self.message = message


def pages(exploration: Exploration) -> Blueprint:
    routes, views = Blueprint("pages", __name__), Views(exploration)
    exploration.progress = step = _Step()
    notices: dict[str, Notice] = {}  # each waits for the one tab that is sent to fetch it

    @contextmanager
    def working(message: str = "Working") -> Iterator[None]:
        with exploration.lock:
            step.step(message)
            try:
                yield
            finally:
                step.step("")

    def with_notice(notice: Notice, view: str | None = None) -> Response:
        notices[key := secrets.token_hex(8)] = notice
        return redirect(url_for(".page", view=view, notice=key), 303)

    @routes.get("/")
    def page() -> str | Response:
        with working():
            notice = notices.pop(request.args.get("notice", ""), None)
            if not _is_asking():
                return views.report(notice)
            try:
                return views.questions(notice)
            except InputError as error:
                return with_notice(Notice(str(error), failed=True))

    @routes.post("/reply")
    def reply() -> Response:
        word = _one_of("reply", [*RELATIONS, "undo", "restore", "forget"])
        with working():
            try:
                if request.form["turn"] != str(exploration.turn):
                    return with_notice(_STALE_REPLY, "questions")
                talk = exploration.conversation()
                notice = talk.answer(word) if word in RELATIONS else getattr(talk, word)()
            except InputError as error:
                advice = "If another program has the file open, close it there and reply again."
                notice = Notice(f"Not saved. {error} {advice}", failed=True)
            return with_notice(notice, "questions")

    @routes.post("/change")
    def change() -> Response:
        with working():
            try:
                exploration.refresh()
                if request.form["turn"] != str(exploration.turn):
                    raise InputError(_STALE_CHANGE)
                return with_notice(_CHANGES[_one_of("change", list(_CHANGES))](exploration, views))
            except (InputError, MemoryError) as error:
                cause = str(error) or "There is not enough memory for this."
                return with_notice(Notice(f"Nothing was changed. {cause}", failed=True))

    @routes.get(f"/<any{DOWNLOADS}:name>")
    def download(name: str) -> Response:
        stream = io.BytesIO()
        with working("Making the file"):
            try:
                writer_of(exploration, name, _is_asking())(stream)
            except InputError as error:
                notice = Notice(f"Nothing was downloaded. {printable(error)}", failed=True)
                return with_notice(notice, "questions" if _is_asking() else None)
        stream.seek(0)
        name = exploration.download_name(f"-{name}").name
        return send_file(stream, as_attachment=True, download_name=name)

    @routes.get("/progress")
    def progress() -> Response:
        return Response(step.message, mimetype="text/plain")

    @routes.get("/page.<any(css, js):kind>")
    def asset(kind: str) -> Response:
        mimetype, names = _ASSETS[kind]
        parts = (files("coterie").joinpath(*name.split("/")).read_bytes() for name in names)
        return Response(b"\n".join(parts), mimetype=mimetype)

    return routes


def _is_asking() -> bool:
    return request.args.get("view") == "questions"


def _one_of(field: str, words: Sequence[str]) -> str:
    if request.form[field] not in words:
        abort(400, f"The {field} must be one of {', '.join(words)}.")
    return request.form[field]


def _number(field: str, least: int = 0, limit: int = 10**9) -> int:
    number = request.form.get(field, type=int)
    if number is None or not least <= number < limit:
        raise InputError(f"The {field} must be a whole number from {least} to {limit - 1:,}.")
    return number


def _role(exploration: Exploration, _: Views) -> Notice:
    overrides, prepared = exploration.options.overrides, exploration.grouping().fit.prepared
    names, role = column_names(overrides, prepared), _one_of("role", list(ROLES))
    column = names[_number("column", limit=len(names))]
    return exploration.change(with_role(overrides, prepared.table, column, role))


def _categories(exploration: Exploration, _: Views) -> Notice:
    wanted = _CATEGORIES[_one_of("use", list(_CATEGORIES))]
    return exploration.change(replace(exploration.options.overrides, use_categories=wanted))


def _move(exploration: Exploration, views: Views) -> Notice:
    rows = views.contents(exploration.grouping())["finder"]["positions"]
    return exploration.move(int(rows[_number("row", limit=len(rows))]), _number("group"))


def _write(exploration: Exploration, _: Views) -> Notice:
    exploration.write()
    return Notice(f"Wrote {', '.join(map(str, filter(None, exploration.options.outputs)))}.")


_CHANGES: dict[str, Callable[[Exploration, Views], Notice]] = {
    "role": _role,
    "categories": _categories,
    "automatic": lambda it, _: it.change(clusters=None),
    "size": lambda it, _: it.change(clusters=_number("size", 1)),
    "range": lambda it, _: it.change(clusters=(_number("smallest", 1), _number("largest", 1))),
    "alternative": lambda it, _: it.change(alternative=_number("alternative") or None),
    "name": lambda it, _: it.name(_number("group"), request.form["name"]),
    "move": _move,
    "undo": lambda it, _: it.undo_move(),
    "write": _write,
}
