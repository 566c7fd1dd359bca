"""What the page shows, and what its buttons do."""

import io
from importlib.resources import files
from pathlib import Path
from threading import Lock

from flask import Blueprint, abort, redirect, request, send_file, url_for
from werkzeug import Response

from coterie.core.wording import InputError, printable
from coterie.explain.differences import contrast
from coterie.io.hints import RELATIONS
from coterie.report.page import templates
from coterie.report.rowmap import draw_map
from coterie.tables.conversation import Conversation

_STALE = "That question had already been dealt with, so the reply was not recorded."
_ASSETS = {"css": "text/css", "js": "text/javascript"}


def pages(conversation: Conversation) -> Blueprint:
    routes, lock = Blueprint("pages", __name__), Lock()
    template = templates("coterie.web").get_template("questions.html")
    notice = ""

    @routes.get("/")
    def question() -> str:
        with lock:
            pair = conversation.pair
            return template.render(
                conversation=conversation,
                table=conversation.prepared.table.name,
                rows=contrast(conversation.prepared, pair) if pair else None,
                map=draw_map(conversation.fit, pair),
                notice=notice,
                url_for=url_for,
            )

    @routes.post("/reply")
    def reply() -> Response:
        nonlocal notice
        word = request.form["reply"]
        if word != "undo" and word not in RELATIONS:
            abort(400, "The reply must be same, different, unsure or undo.")
        with lock:
            try:
                if request.form["turn"] != str(conversation.turn):
                    notice = _STALE
                else:
                    notice = conversation.undo() if word == "undo" else conversation.answer(word)
            except InputError as error:
                notice = f"Not saved. {error}"
        return redirect(url_for(".question"), 303)

    @routes.get("/groups.<any(csv, xlsx):kind>")
    def download(kind: str) -> Response:
        stream, name = io.BytesIO(), f"groups.{kind}"
        with lock:
            try:
                conversation.results.writer(Path(name))(stream)
            except InputError as error:
                abort(400, printable(error))
        stream.seek(0)
        return send_file(stream, as_attachment=True, download_name=name)

    @routes.get("/page.<any(css, js):kind>")
    def asset(kind: str) -> Response:
        """The report's style or script, and then this page's own."""
        parts = files("coterie.report") / f"page.{kind}", files("coterie.web") / f"questions.{kind}"
        return Response(b"\n".join(part.read_bytes() for part in parts), mimetype=_ASSETS[kind])

    return routes
