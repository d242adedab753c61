"""The app refuses everyone but the holder of its token, and serves nothing outside the project."""

import http.client
import os
import re
from urllib.parse import urlsplit

import pytest
from support.browser import running_app

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}

LINKS = [] if os.name == "nt" else ["link.txt"]  # Windows lets only an administrator make one


class Server:
    def __init__(self, address, folder):
        self.address, self.folder, self.url = address, folder, urlsplit(address)
        self.first = self.ask(f"/?{self.url.query}")
        self.cookie = {"Cookie": self.first.getheader("Set-Cookie").partition(";")[0]}

    def ask(self, path, headers=(), method="GET", body=None):
        connection = http.client.HTTPConnection(self.url.netloc, timeout=120)
        connection.request(method, path, body, dict(headers))
        response = connection.getresponse()
        response.body = b"" if response.status == 101 else response.read()
        connection.close()
        return response


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("private")
    (folder := home / "project").mkdir()
    (folder / "page.html").write_text("ours")
    (home / "secret.txt").write_text("not ours")
    for link in LINKS:
        (folder / link).symlink_to(home / "secret.txt")
    with running_app(folder) as address:
        yield Server(address, folder)


def test_the_printed_address_opens_a_page_that_may_load_nothing_from_outside(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", server.address)
    policy = server.first.getheader("Content-Security-Policy")
    assert server.first.status == 200 and "default-src 'self'" in policy
    assert re.findall(r"//([^; ]+)", policy) == [server.url.netloc]


@pytest.mark.parametrize(
    ("method", "path", "headers", "welcome"),
    [
        ("GET", "/", {}, 200),
        ("GET", "/static/style.css", {}, 200),
        ("GET", "/files/page.html", {}, 200),
        ("POST", "/upload", {}, 200),
        ("GET", SOCKET.replace("=websocket", "=polling"), {}, 200),
        ("GET", SOCKET, UPGRADE, 101),
    ],
)
def test_every_kind_of_request_needs_the_token_our_host_and_our_origin(
    server, method, path, headers, welcome
):
    ours = headers | server.cookie
    assert server.ask(path, ours | {"Origin": f"http://{server.url.netloc}"}, method).status == welcome
    for refused in (
        headers,
        headers | {"Cookie": server.cookie["Cookie"] + "x"},
        ours | {"Host": f"other.invalid:{server.url.port}"},
        ours | {"Origin": "http://other.invalid"},
        ours | {"Origin": "null"},
        ours | {"Sec-Fetch-Site": "same-site"},
    ):
        assert server.ask(path, refused, method).status == 403


def test_a_wrong_token_is_refused(server):
    assert [server.ask(f"/?token={token}").status for token in ("", "abc", "%C3%A9")] == [403] * 3


def test_only_files_of_the_project_are_served_and_they_run_no_script(server):
    page = server.ask("/files/page.html", server.cookie)
    assert page.body == b"ours" and page.getheader("Content-Security-Policy").startswith("sandbox")
    for path in (
        "../secret.txt",
        "%2e%2e%2fsecret.txt",
        *LINKS,
        server.folder.parent / "secret.txt",
        "%00",
    ):
        assert server.ask(f"/files/{path}", server.cookie).status == 403


def test_an_upload_stays_among_the_inputs_replaces_nothing_and_has_a_limit(server):
    def put(path, body, **headers):
        return server.ask(f"/upload/{path}", server.cookie | headers, "PUT", body).status

    assert [put("7/a.csv", b"first"), put("7/a.csv", b"second"), put("../b.csv", b"third")] == [200, 409, 403]
    assert put("7/large.tif", None, **{"Content-Length": str(2 * 10**9 + 1)}) == 413
    assert {file.name: file.read_text() for file in (server.folder / "inputs/7").iterdir()} == {
        "a.csv": "first"
    }


def test_a_port_in_use_is_named(server, cli, tmp_path):
    result = cli("app", tmp_path, "--port", server.url.port, "--no-browser")
    assert (result.status, result.code) == (1, "port-unusable") and str(server.url.port) in result.err
