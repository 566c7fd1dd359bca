"""Serves the page to this machine alone, and only to whoever has its address."""

import os
import secrets
import socket
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from coterie.core.wording import InputError
from coterie.web.exploration import Exploration
from coterie.web.pages import pages

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "style-src-attr 'unsafe-inline'; connect-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """Each line of a request log would hold the token."""


def listen(
    exploration: Exploration, port: int = 0, asking: bool = False
) -> tuple[BaseWSGIServer, str]:
    """A server that is ready for `serve_forever`, and the address of its page."""
    token = secrets.token_urlsafe(24)
    app = _guarded_app(token)
    app.register_blueprint(pages(exploration))
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {cause}. Give another --port.") from None
    with listener:
        # With one thread, a connection that a browser opens in advance would hold up the rest.
        server = make_server(
            _LOOPBACK, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
        query = "view=questions&" * asking + f"token={token}"
        return server, f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?{query}"


def _guarded_app(token: str) -> Flask:
    """The token travels in each address. A cookie would also go to this machine's other ports."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=4096)

    @app.before_request
    def check_token() -> None:
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that coterie printed, with its token.")

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, Any]) -> None:
        values["token"] = token

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
