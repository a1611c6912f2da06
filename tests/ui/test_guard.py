import psutil
import pytest

from tests.service.helpers import listening_hosts
from tests.ui.helpers import OWN, TOKEN


def test_listens_on_loopback_only(server):
    assert listening_hosts([psutil.Process(server.process.pid)]) == {"127.0.0.1"}


def test_every_route_but_the_styles_and_scripts_needs_the_token(stranger):
    for rule in stranger.application.url_map.iter_rules():
        if rule.endpoint not in ("static", "view_bundle"):
            path = rule.build(dict.fromkeys(rule.arguments, "1"))[1]
            for method in rule.methods:
                answer = stranger.open(f"{path}?token=wrong", method=method, headers={"Origin": OWN})
                assert answer.status_code == 401, (method, path)


def test_the_token_is_exchanged_for_a_cookie_and_leaves_the_address(stranger):
    assert "needs its token" in stranger.get("/").text
    answer = stranger.get(f"/?token={TOKEN}")
    assert (answer.location, "HttpOnly" in answer.headers["Set-Cookie"]) == ("/", True)
    assert "Open a file" in stranger.get("/").text


def test_refuses_another_host_even_with_the_token(stranger):
    answer = stranger.get(f"/?token={TOKEN}", headers={"Host": "elsewhere.invalid"})
    assert (answer.status_code, answer.headers.get("Set-Cookie")) == (400, None)


@pytest.mark.parametrize("origin", ["http://localhost:1", "http://elsewhere.invalid", "null", None])
def test_refuses_another_origin(client, site, origin):
    del client.environ_base["HTTP_ORIGIN"]
    assert (
        client.post("/tables?name=a.csv", data="a,b", headers={"Origin": origin} if origin else {}).status_code == 403
    )
    assert site.store.uploads() == []


@pytest.mark.parametrize("name", ["../../a.csv", "..", "", "~/a.csv", "--a.csv", "a\\..\\b\0.csv", "é" * 300 + ".csv"])
def test_a_files_name_leads_nowhere(client, site, tmp_path, name):
    assert client.post("/tables", query_string={"name": name}, data="a,b").status_code == 200
    (upload,) = site.store.uploads()
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {upload.file, upload.folder / "settings.json"}
    assert upload.file.name.endswith(".csv") == name.endswith(".csv")
    assert not upload.file.name.startswith(("-", "~", "."))


def test_settings_cannot_name_a_path(client, site, tmp_path):
    table = client.post("/tables?name=a.csv", data="a,b\nx,y\ny,x").json["url"]
    assert client.put(f"{table}/settings", json={"knowledge": str(tmp_path / "known.txt")}).status_code == 400
    client.put(f"{table}/settings", json={"options": {"checkpoint": str(tmp_path), "ray": "local", "seed": "3"}})
    assert site.store.uploads()[0].settings.keywords() == {"seed": 3}
    assert client.get("/tables/%2e%2e").status_code == 404
