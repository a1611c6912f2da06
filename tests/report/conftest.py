import pytest

from tests.report.browser import WIDE, browser  # noqa: F401


@pytest.fixture
def opened(browser, tmp_path):  # noqa: F811
    """Opens a model's report, which must log no error and fetch nothing."""
    page, faults, path = browser.new_page(offline=True, has_touch=True, viewport=WIDE), [], tmp_path / "report.html"
    page.on("console", faults.append)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))

    def open_report(model, size=WIDE):
        path.write_bytes(model) if isinstance(model, bytes) else model.save(path)
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults
