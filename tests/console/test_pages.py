"""Each page's main job, in Chromium."""

import os
import pty
import subprocess

import pytest
from playwright.sync_api import expect

from domain.card import OWNER
from handlers.kanban.board import Board, Change
from handlers.kanban.roster import Roster
from store.writer import Writer
from tests.support.board import BoardClient, set_up
from tests.support.commands import commit
from tests.support.model import Held, call, intent
from tests.support.server import IBBOT, Ibbot, data

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Ibbot(set_up(tmp_path_factory.mktemp("console"))) as ibbot:
        yield ibbot


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def write(page, name, text):
    page.locator(f"textarea[name={name}]").fill(text)
    page.keyboard.press("Enter")


def test_a_request_gives_a_site_that_cannot_read_the_token(server, visit):
    page = visit(server, "/")
    write(page, "input", f"帮我创建一个网站，名字叫{MARKUP}")
    with page.context.expect_page() as opened:
        page.locator(".file a", has_text="index.html").click()
    expect(opened.value.locator("h1")).to_be_visible()
    assert "token" not in page.url
    assert (
        opened.value.evaluate("() => { try { return localStorage.login } catch (e) { return e.name } }")
        == "SecurityError"
    )
    expect(page.locator(".list .row").first).to_contain_text(MARKUP)


def test_preferences_are_edited(server, visit):
    page = visit(server, "/")
    press(page, "Preferences")
    page.get_by_label("Email").fill("me@example.com")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("Saved")
    assert data(server.get("/ibbot/preferences", user_id="me"))["email"] == "me@example.com"


def test_a_question_is_answered_and_the_task_cancelled(serve, model, visit):
    model.always("intent", intent("aiweb-skill.md"))
    model.answers("run", call("ask_user", question="Which colour?"), held := Held())
    page = visit(serve(None, model), "/")
    write(page, "input", "build me a website")
    expect(page.locator(".question")).to_contain_text("Which colour?")
    write(page, "answer", "teal")
    expect(page.locator(".question")).to_have_count(0)
    assert held.reached.wait(20)
    assert "teal" in model.asked("run")[-1].text
    press(page, "Cancel task")
    expect(page.locator(".list .badge")).to_have_text("Cancelled")
    held.release.set()


def test_a_card_is_made_dragged_moved_by_key_assigned_and_commented_on(server, visit):
    page = visit(server, "/board")

    def card_in(status):
        return page.locator(f"[data-status={status}] .card", has_text=MARKUP)

    page.get_by_label("Title of a new card").fill(MARKUP)
    press(page, "Create")
    card_in("todo").drag_to(page.locator("[data-status=blocked]"))
    card_in("blocked").press("Shift+ArrowRight")
    card_id = card_in("done").get_attribute("data-id")
    card_in("done").press("Enter")
    page.locator("dialog select[name=assignee]").select_option("remote")
    write(page, "body", "请再看看")
    expect(page.locator(".comment")).to_contain_text("请再看看")
    board = BoardClient(server)
    board.when(card_id, lambda card: card["assignee"] == "remote")
    board.comment(card_id, "from elsewhere")
    expect(page.locator(".comment").last).to_contain_text("from elsewhere")


def test_a_board_of_5000_cards_draws_only_the_newest_and_finds_the_rest(serve, visit):
    server, board, numbers = serve(), Board(Roster(agents={})), iter(range(5000))
    with server.storage() as storage:
        writer = Writer(storage)
        for _ in range(20):
            commit(writer, *[lambda tx: board.create(tx, OWNER, Change(title=f"card n{next(numbers)}x"))] * 250)
    page = visit(server, "/board")
    expect(page.locator("[data-status=todo] .count")).to_have_text("5000")
    expect(page.locator(".card")).to_have_count(40)
    page.get_by_label("Search cards").fill("n7x")
    expect(page.locator(".card .clip")).to_have_text(["card n7x"])


def register(page, phone):
    press(page, "第一次来？注册")
    page.get_by_label("手机号").fill(phone)
    page.get_by_label("密码").fill("a long password")
    press(page, "注册")
    expect(page.locator(".bubble.agent").first).to_be_visible()


def test_a_narrator_on_a_phone_talks_corrects_downloads_and_shares(server, visit):
    page = visit(server, "/memoir", token="", locale="zh-CN", viewport={"width": 375, "height": 700})
    register(page, "13800000001")
    expect(page.locator("nav a")).to_have_text(["任务", "回忆录", "状态"])
    words = page.locator("textarea[name=text]")
    words.fill("xiao")
    words.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(words).to_have_value("xiao")
    write(page, "text", told := "我小时候住在苏州河边的老房子里，夏天常跟着外婆去摘莲蓬。")
    expect(page.locator(".bubble.user:not(.unsent)")).to_have_text([told])
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    press(page, "今天就聊到这儿")
    expect(page.locator(".passage.new")).to_contain_text("莲蓬")
    press(page, "修改")
    expect(page.locator("dialog blockquote")).to_have_text(told)
    page.get_by_label("书里写的是").fill("我在苏州长大。")
    press(page, "保存")
    expect(page.locator(".passage")).to_contain_text("我在苏州长大。")
    press(page, "下载")
    with page.expect_download() as download:
        press(page, "Markdown")
    assert "我在苏州长大。" in download.value.path().read_text()
    press(page, "关闭")
    press(page, "分享")
    press(page, "生成链接")
    assert "我在苏州长大。" in server.get(page.locator("dialog a").inner_text(), token="").text


def test_what_is_said_while_the_server_is_down_arrives_once(serve, visit, complaints):
    server = serve()
    page = visit(server, "/memoir", token="", locale="zh-CN")
    register(page, "13800000002")
    server.kill()
    write(page, "text", "我出生在一个小山村。")
    expect(page.locator(".bubble.unsent")).to_have_count(1)
    server.start()
    expect(page.locator(".bubble.user:not(.unsent)")).to_have_text(["我出生在一个小山村。"])
    complaints[:] = [each for each in complaints if "net::" not in each and "WebSocket" not in each]


def test_an_auditor_follows_a_chain_and_slides_back_in_time(server, visit):
    server.ended(server.submit("帮我的茶馆做个网站"))
    page = visit(server, "/", server.token("checker", "auditor"))
    expect(page.locator("nav a")).to_have_text(["Audit", "Status"])
    page.get_by_role("searchbox").fill("茶馆")
    press(page, "Search")
    page.locator(".row", has_text="task.requested").filter(has_text="茶馆").click()
    expect(page.locator(".timeline")).to_contain_text("run.completed")
    state = page.locator("section", has=page.get_by_role("slider")).locator("pre")
    expect(state).to_contain_text("skill_completed")
    page.get_by_role("slider").fill("1")
    expect(state).to_contain_text("analyzing")


def test_a_reports_link_opens_its_card_and_the_audit_page_lists_cards_too(server, visit):
    card_id = BoardClient(server).create("给报告里的链接")
    expect(visit(server, f"/board?card={card_id}").locator("dialog h1")).to_have_text("给报告里的链接")
    expect(visit(server, "/audit").locator(".list .row").first).to_contain_text("给报告里的链接")


def test_status_says_who_answers_and_a_role_is_kept_to_its_pages(server, visit):
    page = visit(server, "/status")
    expect(page.locator("h1")).to_have_text("Rules are answering")
    expect(page.locator(".figure", has_text="Nodes").locator("b")).to_have_text("1")
    expect(visit(server, "/audit", server.token("ann", "member")).locator("main")).to_contain_text(
        "cannot use this page"
    )


def test_a_wrong_token_is_named_and_logging_out_reaches_every_tab(server, visit, complaints):
    expect(visit(server, "/", "wrong").locator(".login")).to_contain_text("the token is wrong")
    complaints[:] = [each for each in complaints if "401" not in each]
    page = visit(server, "/status")
    expect(page.locator("nav")).to_be_visible()
    (other := page.context.new_page()).goto(f"{server.url}/board")
    expect(other.locator("nav")).to_be_visible()
    press(page, "Log out")
    expect(other.locator(".login")).to_be_visible()


def test_the_login_link_is_printed_on_a_terminal_only(server, tmp_path):
    assert server.admin_token not in server.output
    screen, terminal = pty.openpty()
    command = [IBBOT, "serve", "--port", "0"]
    with (
        subprocess.Popen(command, cwd=tmp_path, env=server.environment, stdout=terminal) as process,
        os.fdopen(screen) as lines,
    ):
        os.close(terminal)
        try:
            link = next(line for line in lines if "#token=" in line)
        finally:
            process.terminate()
    assert link.strip().endswith(f"/#token={(tmp_path / 'data/admin.token').read_text().strip()}")
