"""The console and GraphiQL: two pages and their assets, as scripts/build_console.py makes them."""

import secrets
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

BUILT = Path(__file__).resolve().parent.parent / "console" / "dist"

_NOT_BUILT = "The console is not built yet. Run scripts/install in the checkout, then load this page again."
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src {styles}; img-src 'self' data:; font-src 'self' data:;"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; connect-src {connections}"
)
_NONCE_PLACEHOLDER = b"STYLE_NONCE"  # in GraphiQL's page, whose editor makes <style> elements


async def _page(request: Request, name: str) -> Response:
    try:
        html = (BUILT / name).read_bytes()
    except FileNotFoundError:
        return PlainTextResponse(_NOT_BUILT, 503)
    styles = "'self'"
    if _NONCE_PLACEHOLDER in html:
        nonce = secrets.token_urlsafe(16)
        html = html.replace(_NONCE_PLACEHOLDER, nonce.encode())
        styles += f" 'nonce-{nonce}'"
    origins = await request.state.authenticator.provider_origins()
    policy = _POLICY.format(styles=styles, connections=" ".join(["'self'", *origins]))
    return HTMLResponse(html, headers={"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"})


async def console_page(request: Request) -> Response:
    return await _page(request, "index.html")


async def graphiql_page(request: Request) -> Response:
    return await _page(request, "graphiql.html")


class _Assets(StaticFiles):
    """A file's name holds a hash of its content, so browsers may keep it for good."""

    async def check_config(self) -> None:
        if not BUILT.exists():
            raise HTTPException(404, _NOT_BUILT)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response


ROUTES = [
    Route("/", console_page),
    Mount("/assets", _Assets(directory=BUILT / "assets", check_dir=False)),
]
