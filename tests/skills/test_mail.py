from email import message_from_bytes, policy

import pytest

LINK = "http://localhost/files/old/index.html"


@pytest.fixture
def draft(run_entry, tmp_path):
    def draft(request, **task):
        result = run_entry("mail/draft_mail.py", request, **task)
        assert result.returncode == 0, result.stderr
        message = message_from_bytes((tmp_path / "draft.eml").read_bytes(), policy=policy.default)
        return message, result.stdout

    return draft


def test_a_draft_is_saved_shown_and_said_to_be_unsent(draft):
    message, reply = draft("给li@example.com写封邮件，说明天的会议取消")
    assert (message["To"], message["Subject"], message["X-Unsent"]) == ("li@example.com", "明天的会议取消", "1")
    assert "明天的会议取消" in message.get_content()
    assert reply.startswith("邮件没有发送")
    assert reply.endswith("http://localhost/files/abc/draft.eml\n")


@pytest.mark.parametrize(
    ("request_text", "recipient"),
    [
        ("把链接发到我的邮箱", "me@example.com"),
        ("给我发封邮件", "me@example.com"),
        ("Email me the link", "me@example.com"),
        ("Email me at li@example.com.", "li@example.com"),
        ("发给我和li@example.com", "me@example.com, li@example.com"),
        ("我的邮箱是new@example.com，把链接发给我", "new@example.com"),
        ("发给a@example.com，不要发给b@example.com", "a@example.com"),
        ("帮我发一封邮件", None),
        ("给我妈发邮件", None),
        ("发邮件给我的老板", None),
        ("发邮件给老王，告诉他我的新邮箱是new@example.com", None),
        ("Send an email for me to my boss saying write to me", None),
    ],
)
def test_the_recipient_is_never_guessed(draft, request_text, recipient):
    message, reply = draft(request_text)
    assert message["To"] == recipient
    assert ("留空" in reply or "left empty" in reply) == (recipient is None)


def test_a_missing_stored_address_is_said(draft):
    message, reply = draft("Email me", email=None)
    assert message["To"] is None
    assert "not stored" in reply


@pytest.mark.parametrize(
    ("request_text", "subject", "body"),
    [
        ("发邮件给a@example.com，主题是周报，内容是本周完成了登录", "周报", "本周完成了登录"),
        ("给a@example.com发邮件，下午三点开会", "下午三点开会", "下午三点开会"),
        ("发邮件提醒我明天交房租", "明天交房租", "明天交房租"),
        ("帮我写一封请假邮件，语气正式一点", "请假", "（请在这里写正文）"),
        ("Email a@example.com that I will be late. Sorry!", "I will be late", "I will be late. Sorry!"),
        ("Write to a@example.com about the budget", "The budget", "(Write your message here.)"),
    ],
)
def test_the_message_is_in_the_users_own_words(draft, request_text, subject, body):
    message, _ = draft(request_text)
    assert message["Subject"] == subject
    assert body in message.get_content().splitlines()


def test_links_come_from_this_run_or_when_asked_from_an_earlier_turn(draft):
    earlier = [{"request": "做个网站", "reply": f"好了：{LINK}。"}, {"request": "谢谢", "reply": "不客气"}]
    assert LINK in draft("把链接发给我", earlier=earlier)[0].get_content().splitlines()
    assert LINK not in draft("发一封邮件给我，说你好", earlier=earlier)[0].get_content()
    body = draft("做个网站，把链接发给我", earlier=earlier, results=["http://localhost/new"])[0].get_content()
    assert "http://localhost/new" in body
    assert LINK not in body
    assert "No link was found" in draft("Send me an email with the link")[1]


def test_a_follow_up_changes_the_draft_and_keeps_the_rest(draft):
    draft("发邮件给老王说明天开会")
    draft("发给 wang@example.com")
    message, _ = draft("主题改成通知")
    assert (message["To"], message["Subject"]) == ("wang@example.com", "通知")
    assert "明天开会" in message.get_content()
    unchanged, reply = draft("语气正式一点")
    assert unchanged.as_bytes() == message.as_bytes()
    assert "没有改动" in reply
    assert draft("改成发给老李")[0]["To"] is None


@pytest.mark.parametrize("line_break", ["\r\n", "\r", "\u2028", "\x85", "=?utf-8?q?=0D=0A?="])
def test_no_text_can_add_a_header(draft, line_break):
    extra = f"{line_break}Bcc: other@example.com"
    message, _ = draft(f'Email me, subject "Hi{extra}" saying hello{extra}', email=f"me@example.com{extra}")
    assert set(message) == {"Subject", "X-Unsent", "Content-Type", "Content-Transfer-Encoding", "MIME-Version"}
