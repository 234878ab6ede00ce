"""A run's files, at their links."""

from urllib.parse import urljoin

import pytest

from tests.api.helpers import Like, refusal
from tests.support.model import call

SITE = {
    "about/index.html": "<p>关于</p>",
    "css/site.css": "p { color: blue }",
    "index.html": '<link href="css/site.css"><a href="about">',
    "app.js": "go()",
    "data.json": '{"a": 1}',
    "empty.txt": "",
    "notes.unknown": "?",
    "关于 我们 #1?.txt": "spaces and marks",
    "100%25 off.txt": "a percent sign",
}


@pytest.fixture
def links(each_server, model, user):
    model.answers("run", *(call("write_file", path=name, content=text) for name, text in SITE.items()), "Done.")
    result = each_server.ended(each_server.execute("x", user_id=user))["result"]
    assert result["warnings"] == []
    return {file["name"]: file["url"] for file in result["files"]}


def test_each_file_is_at_its_link_with_no_token_and_the_front_page_is_first(each_server, links):
    assert {name: each_server.get(url, token="").text for name, url in links.items()} == SITE
    assert next(iter(links.values())) == Like(r".*/[0-9a-f]{32}/index\.html")


def test_files_are_served_in_a_sandbox_with_their_own_types(each_server, links):
    types = {"index.html": "text/html; charset=utf-8", "css/site.css": "text/css; charset=utf-8"}
    types |= {"app.js": Like(".*/javascript.*"), "data.json": "application/json"}
    for name, media_type in (types | {"notes.unknown": "application/octet-stream"}).items():
        for method in ("GET", "HEAD"):
            headers = each_server.request(method, links[name], token="").headers
            assert headers["Content-Type"] == media_type
            assert headers["Content-Security-Policy"] == "sandbox allow-scripts"
            assert (headers["X-Content-Type-Options"], headers["Referrer-Policy"]) == ("nosniff", "no-referrer")


def test_relative_links_work_and_a_folder_shows_its_index(each_server, links):
    def follow(url):
        return each_server.request("GET", url, token="", follow_redirects=True)

    front = follow(links["index.html"].removesuffix("/index.html"))
    assert front.text == SITE["index.html"]
    assert follow(urljoin(str(front.url), "css/site.css")).text == SITE["css/site.css"]
    about = follow(urljoin(str(front.url), "about"))
    assert about.text == SITE["about/index.html"]
    assert follow(urljoin(str(about.url), "../app.js")).text == SITE["app.js"]


def test_a_wrong_secret_looks_like_a_missing_file(each_server, links):
    run, secret, _ = links["index.html"].rsplit("/", 2)
    wrong = [f"{run}/{guess}/index.html" for guess in ("0" * 32, secret[:-1], "密")]
    missing = [f"{run}/{secret}/{name}" for name in ("absent", "css/", "..%2f..%2fdata%2fadmin.token")]
    for url in (*wrong, *missing, f"{run}/index.html"):
        assert refusal(each_server.get(url)) == (404, "not_found"), url
