"""What the page shows, and what its buttons do."""

import io
import secrets
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from threading import Lock

from flask import Blueprint, abort, redirect, request, send_file, url_for
from werkzeug import Response

from coterie.core.wording import InputError, printable
from coterie.explain.differences import contrast
from coterie.io.hints import RELATIONS
from coterie.report.page import templates
from coterie.tables.conversation import Conversation, Notice
from coterie.web.groups import Cards
from coterie.web.live_map import LiveMap

_STALE = Notice(
    "That reply was not recorded: the question had been answered in another tab, or the answers "
    "had changed. Here is the current one.",
    failed=True,
)
# The report's style, then what any live page needs, then the questions' own.
_ASSETS = {
    "css": ("text/css", ["report/page.css", "web/live.css", "web/questions.css"]),
    "js": ("text/javascript", ["report/page.js", "web/live.js"]),
}


def pages(conversation: Conversation) -> Blueprint:
    routes, lock = Blueprint("pages", __name__), Lock()
    template = templates("coterie.web").get_template("questions.html")
    cards, live_map = Cards(conversation), LiveMap(conversation)
    notices: dict[str, Notice] = {}  # each waits for the one tab that is sent to fetch it
    replies: dict[str, Callable[[], Notice]] = {
        **{word: partial(conversation.answer, word) for word in RELATIONS},
        "undo": conversation.undo,
        "restore": conversation.restore,
        "forget": conversation.forget,
    }

    def with_notice(notice: Notice) -> Response:
        notices[key := secrets.token_hex(8)] = notice
        return redirect(url_for(".question", notice=key), 303)

    @routes.get("/")
    def question() -> str:
        with lock:
            notice = notices.pop(request.args.get("notice", ""), None)
            if conversation.refresh() and not conversation.problem:
                notice = Notice(f"{conversation.path.name} has changed, and was read again.")
            pair = conversation.pair
            return template.render(
                conversation=conversation,
                table=conversation.prepared.table.name,
                rows=contrast(conversation.prepared, pair) if pair else None,
                advice=conversation.advice,
                cards=cards(),
                map=live_map,
                marked=live_map.places(pair),
                notice=notice,
                url_for=url_for,
            )

    @routes.post("/reply")
    def reply() -> Response:
        if (act := replies.get(request.form["reply"])) is None:
            abort(400, f"The reply must be one of {', '.join(replies)}.")
        with lock:
            try:
                is_current = request.form["turn"] == str(conversation.turn)
                return with_notice(act() if is_current else _STALE)
            except InputError as error:
                advice = "If another program has the file open, close it there and reply again."
                return with_notice(Notice(f"Not saved. {error} {advice}", failed=True))

    @routes.get("/groups.<any(csv, xlsx):kind>")
    def download(kind: str) -> Response:
        stream, name = io.BytesIO(), f"groups.{kind}"
        with lock:
            try:
                conversation.results.writer(Path(name))(stream)
            except InputError as error:
                cause = "" if conversation.problem else printable(error)
                return with_notice(Notice(f"Nothing was downloaded. {cause}", failed=True))
        stream.seek(0)
        return send_file(stream, as_attachment=True, download_name=name)

    @routes.get("/page.<any(css, js):kind>")
    def asset(kind: str) -> Response:
        mimetype, names = _ASSETS[kind]
        parts = (files("coterie").joinpath(*name.split("/")).read_bytes() for name in names)
        return Response(b"\n".join(parts), mimetype=mimetype)

    return routes
