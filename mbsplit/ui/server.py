"""Serving the application on loopback, and opening a browser on it."""

import errno
import html
import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import waitress

from mbsplit.errors import MbsplitError
from mbsplit.ui.app import create_app
from mbsplit.ui.running import Runner
from mbsplit.ui.settings import Settings
from mbsplit.ui.site import Site
from mbsplit.ui.store import Store
from mbsplit.ui.table_pages import MAX_UPLOAD_BYTES

USUAL_PORT = 8642
_THREADS = 8


def serve(folder: Path, port: int | None, address: str, file: Path | None, browse: bool) -> None:
    """Until Ctrl-C. Without `port`, the usual one if it is free, so that bookmarks keep working."""
    store, token = Store(folder.expanduser().resolve()), secrets.token_urlsafe(24)
    with _listen(port) as listener, closing(Runner()) as runner:
        path = "/" if file is None else f"/tables/{_copied_in(store, file)}"
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}?token={token}"
        app = create_app(Site(store, runner, address), token)
        server = waitress.create_server(
            app, sockets=[listener], threads=_THREADS, max_request_body_size=MAX_UPLOAD_BYTES + 1
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        print(f"mbsplit is at {url}\nIts files and runs are kept in {store.folder}. Ctrl-C ends it.", flush=True)
        # Other users can read a browser's command line, so the token goes by a file that only this user can read.
        with NamedTemporaryFile("w", suffix=".html", prefix="open-", dir=store.folder) as opener:
            print(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">', file=opener, flush=True)
            if browse:
                threading.Thread(target=webbrowser.open, args=[Path(opener.name).as_uri()], daemon=True).start()
            server.run()


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", USUAL_PORT))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise MbsplitError(f"cannot listen on port {port}: {cause}") from error


def _copied_in(store: Store, file: Path) -> str:
    try:
        with file.open("rb") as content:
            return store.add(file.name, content, Settings()).id
    except OSError as error:
        raise MbsplitError(f"{file}: {error.strerror}") from error
