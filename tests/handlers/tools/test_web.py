from tests.support.model import call
from tests.support.outside import Site


def http(method, url, **more):
    return call("http_request", method=method, url=url, **more)


def test_a_write_is_journalled_and_a_read_is_not(ibbot, perform, site):
    site.pages["/weather"] = (200, {"Content-Type": "text/plain; charset=utf-8"}, "北京晴")
    posted = http("post", f"{site.url}/hook", body={"城市": "北京"}, headers={"X-Key": "k", "Host": "elsewhere"})
    run, told = perform(http("GET", f"{site.url}/weather"), posted)
    assert told == ["HTTP 200\n北京晴", "HTTP 200\nok"]
    method, _, body, headers = site.requests[1]
    assert (method, body, headers["X-Key"], f"http://{headers['Host']}") == ("POST", '{"城市":"北京"}', "k", site.url)
    assert ibbot.topics(run["task_id"]).count("run.effect_started") == 1


def test_no_url_or_redirect_reaches_an_origin_that_is_not_allowed(perform, site):
    with Site() as other:
        site.pages["/away"] = (307, {"Location": other.url}, "")
        allowed = site.url.removeprefix("http://")
        urls = [
            other.url,
            f"{site.url}/away",
            other.url.replace("//", f"//{allowed}@"),
            f"https://{allowed}",
            "file:///x",
            "::",
        ]
        run, told = perform(*(http("POST", url) for url in urls))
    assert [text.partition(" ")[0] for text in told] == ["[refused]"] * 6
    assert "The request was sent" in told[1]
    assert (other.requests, len(run["result"]["warnings"])) == ([], 6)


def test_a_redirect_within_the_allowed_origins_is_followed_but_not_for_ever(perform, site):
    site.pages |= {"/old": (302, {"Location": "/new"}, ""), "/loop": (302, {"Location": "/loop"}, "")}
    _, told = perform(http("GET", f"{site.url}/old"), http("GET", f"{site.url}/loop"))
    assert told == ["HTTP 200\nok", "[failed] it redirects more than 5 times"]


def test_a_header_stays_one_header(perform, site):
    _, told = perform(http("GET", site.url, headers={"X-Note": "a\r\nX-Admin: 1"}))
    assert (told[0].startswith("[refused]"), site.requests) == (True, [])


def test_an_error_status_is_a_warning_and_the_model_reads_its_body(perform, site):
    site.pages["/"] = (422, {}, "missing city")
    run, told = perform(http("POST", f"{site.url}/"))
    assert told == ["[failed] HTTP 422\nmissing city"]
    assert "422" in run["result"]["warnings"][0]


def test_a_write_that_gets_no_answer_is_unknown_and_is_not_repeated(perform, site):
    site.pages["/pay"] = lambda: None
    _, told = perform(http("POST", f"{site.url}/pay"), http("POST", f"{site.url}/pay"))
    assert [text.partition(" ")[0] for text in told] == ["[unknown]", "[refused]"]
    assert len(site.requests) == 1


def test_prompts_stay_bounded_and_keep_the_skill_after_2_mb_results(ibbot, model, perform, site, add_skill):
    add_skill(ibbot, "long.md", "# Long\n" + "规则。" * 24_000 + "THE LAST RULE")
    site.pages["/big"] = (200, {}, "数" * 700_000)
    run, told = perform(*(http("GET", f"{site.url}/big") for _ in range(30)), skills=["long.md"])
    assert run["status"] == "completed"
    assert all("THE LAST RULE" in asked.text and len(asked.text) < 170_000 for asked in model.asked("run"))
    assert len(told[-1]) > 20_000


def test_a_write_that_a_gateway_gave_up_on_is_unknown_and_is_not_repeated(perform, site):
    site.pages["/pay"] = (504, {}, "Gateway Timeout")
    _, told = perform(*(http(method, f"{site.url}/pay") for method in ("GET", "POST", "POST")))
    assert [text.partition(" ")[0] for text in told] == ["[failed]", "[unknown]", "[refused]"]


def test_a_write_whose_receipt_page_fails_is_said_to_have_arrived(perform, site):
    site.pages |= {"/order": (303, {"Location": "/receipt"}, ""), "/receipt": (404, {}, "gone")}
    _, [told] = perform(http("POST", f"{site.url}/order"))
    assert "The POST arrived and got 303" in told
    assert "HTTP 404" in told


def test_a_page_is_read_whatever_it_says_of_its_charset(perform, site):
    site.pages["/meta"] = (200, {}, '<meta charset="gb2312">喆'.encode("gbk"))
    for name in ("hex", "undefined", "utf8mb4"):
        site.pages[f"/{name}"] = (200, {"Content-Type": f"text/html; charset={name}"}, "喆")
    _, told = perform(*(http("GET", site.url + path) for path in site.pages))
    assert [text[-1] for text in told] == ["喆"] * 4


def test_a_body_that_was_cut_says_so(perform, site):
    site.pages["/"] = (200, {}, "x" * 5_000_000)
    assert "only the first 4 MB" in perform(http("GET", f"{site.url}/"))[1][0]
