"""Who may use the page: a browser that has shown the token, on a page of this server's own."""

import secrets

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as AnyResponse

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_OPEN_TO_ALL = ("static", "view_bundle")


def guard(app: Flask, token: str) -> None:
    # A name that a stranger has pointed at this machine is refused, and so is the page that they serve under it.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]

    def is_token(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), token.encode())

    @app.before_request
    def admit() -> AnyResponse | None:
        own = f"{request.scheme}://{request.host}"
        reads = request.method in ("GET", "HEAD")
        if request.headers.get("Origin", own if reads else None) != own:
            abort(403, "Only this server's own pages may use it.")
        cookie = f"mbsplit-{request.host.rpartition(':')[2]}"  # Browsers share cookies among a host's ports.
        if reads and is_token(request.args.get("token", "").strip()):
            answer = redirect(request.path if request.endpoint else "/")
            answer.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return answer
        if request.endpoint not in _OPEN_TO_ALL and not is_token(request.cookies.get(cookie, "")):
            abort(401, "mbsplit has been restarted, or this browser has not shown its token. Reload the page.")
        return None

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
