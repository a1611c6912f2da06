from contextlib import ExitStack, closing

import pytest

from mbsplit.ui.app import create_app
from mbsplit.ui.running import Runner
from mbsplit.ui.site import Site
from mbsplit.ui.store import Store
from tests.report.browser import WIDE, browser  # noqa: F401
from tests.service.fixtures import loopback  # noqa: F401
from tests.ui.helpers import OWN, TOKEN, Server


@pytest.fixture
def site(tmp_path):
    with closing(Runner()) as runner:
        yield Site(Store(tmp_path / "kept"), runner, "")


@pytest.fixture
def stranger(site):
    """A client that has not shown the token."""
    return create_app(site, TOKEN).test_client()


@pytest.fixture
def client(stranger):
    stranger.get(f"/?token={TOKEN}")
    stranger.environ_base |= {"HTTP_ORIGIN": OWN, "HTTP_ACCEPT": "application/json"}
    return stranger


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with ExitStack() as stack:
        yield Server(stack, tmp_path_factory.mktemp("kept"))


@pytest.fixture
def page(browser, server):  # noqa: F811
    """The first page, in a browser whose scripts must not fail, nor fetch anything from elsewhere."""
    page, faults = browser.new_page(viewport=WIDE), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(server.origin) or faults.append(request))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.url)
    yield page
    page.close()
    assert not faults
