"""What a request says about a mail, as far as rules can tell."""

import re
from typing import NamedTuple

# ASCII only, since Chinese runs straight into an address: 发给li@example.com说…
_ADDRESS = r"(?<![\w.+-])[a-z0-9_][\w.+-]{0,63}(?:'\w+)?@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_QUOTED = r"""[“「『"]([^“「『”」』"]+)[”」』"]|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)"""
_SUBJECT = (
    r"(?:(?:主题|标题)(?:[是为写叫]|[改换][成为]|[:：]|(?=[“「\"]))"
    r"|\b(?:with (?:the )?)?subject(?: line)?(?: is| to)?\b)"
    rf"[ :：]*(?:{_QUOTED}|([^,，。;；\n]+?)"
    r"(?=[,，。;；\n]|\.(?:\s|$)|$| (?:and (?:the )?)?(?:saying|body|message)\b))"
)
_DICTATION = (
    r"(?:内容|正文)(?:[是为写]|[改换][成为]|(?=[:：]))|(?:告诉|通知|提醒)(?:他们|她们|他|她|大家|对方)"
    r"|(?<![小传听来])说(?:明(?![天早晚年日])|一[下声])?|(?=问问?一?下?[他她])"
    r"|(?:(?<=提醒我)|(?<=告诉我))(?![的们妈爸老同朋哥姐弟妹儿女]|链接|网址|结果|一[下声]|[，。,])"
    r"|\b(?:saying|says?|(?:tell|telling|remind|reminding) (?:him|her|them)|let (?:him|her|them) know"
    r"|(?:body|message)(?: is| to(?= ['\"“])|(?=:)))\b(?: that\b)?"
    r"|\bthat(?= (?:i|we|the|my|our|it|he|she|they|there|you)\b)"
)
# With no word to mark it, the message is what follows the order, unless that is more about the mail itself.
_UNMARKED = rf"(?:(?:通知|告诉|提醒|\btell) ?{_ADDRESS}|(?:邮件|封信)(?:给[^,，。]{{1,40}})?[,，。])\s*(.+)"
_ABOUT_THE_MAIL = r"@|发|抄送|收件|语气|正式|简短|附|草稿|链接|网址|^谢谢\W*$|\b(?:send|cc|link|attach)\b"
_MAILING = r"邮件|邮箱|发给|发到|写信|封信|mail|\bsend\b|\bwrite\b|@"
_TOPIC = (
    r"关于([^,，。;；\n]{1,40}?)(?:的(?:邮件|信)|[,，。;；\n]|$)"
    r"|\b(?:about|regarding|asking(?: for| about)?) ([^,;!?\n]{1,80})"
)
_PURPOSE = r"封([^,，。;；\n给]{2,12}?)的?(?:邮件|信)"
_TO_SELF = (
    r"(?:[发寄送转]|邮件|链接)[给到至]?我(?:自己)?(?:的?(?:电子)?邮箱|(?=[吧啊呀一说就和与、]|[\s,，。;；:：!！?？]|$))"
    r"|给我(?:自己)?[发寄]|给我?自己|(?:通知|提醒|告诉)我(?![的们妈爸老同朋哥姐弟妹儿女])"
    r"|\b(?:e-?mail|mail|send|notify|remind|to) (?:me|myself)\b|\bto my (?:own )?(?:e-?mail|inbox|address|mailbox)\b"
)
_OWN_ADDRESS = (
    r"(?:我的?新?(?:电子)?邮[箱件](?:地址)?[是为:：]|\bmy (?:new )?(?:e-?mail|address)(?: address)?(?: is|:))\s*$"
)
_NOT_TO = r"(?:不要|不用|别|不是|来自|\b(?:not|from|except)\b|n['’]t)(?:发|抄送|给|到|\s|send|it|to|e-?mail)*$"
_COPY_TO = r"(?:抄送给?|\b(?:cc|copy)\b)[ :：]*$"
_BLIND_COPY_TO = r"(?:密送给?|\bbcc\b)[ :：]*$"
_LINK = r"链接|网址|网站|网页|\b(?:link|url|site|website|page)s?\b"
_RESULT = r"把它|结果|[发寄]给我|\b(?:it|this|that|result)\b"
_NEW_MAIL = r"[发写拟草]一?[封个份]|再[发写]|\b(?:an?|another|new) (?:\w+ )?(?:e-?mail|mail|message|note)\b"
_READDRESS = r"发[给到]|收件人|\b(?:send (?:it )?to|recipient)\b"
_SAME_MAIL = (
    r"草稿|这封|那封|刚才|收件人|[改换][成为]|^(?:就|请|那就)?发[给到送出]|\b(?:it|draft|instead|change|recipient)\b"
)


class Wishes(NamedTuple):
    recipients: dict[str, list[str]]  # by header
    to_self: bool
    subject: str
    topic: str
    body: str
    wants_link: bool
    wants_result: bool
    readdresses: bool
    same_mail: bool  # whether it is about the draft of an earlier turn


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE | re.ASCII)


def _captured(match: re.Match[str] | None) -> str:
    return match[match.lastindex or 0].strip() if match else ""


def is_address(text: str) -> bool:
    return bool(_search(rf"\A{_ADDRESS}\Z", text)) and ".." not in text and ".@" not in text


def read_wishes(request: str) -> Wishes:
    request = request.replace("＠", "@")
    if subject := _search(_SUBJECT, request):
        request = request[: subject.start()] + request[subject.end() :]
    order, body = _order_and_body(request)
    recipients, own = _recipients(order)
    to_self = any(not _search(_NOT_TO, order[: me.start()]) for me in re.finditer(_TO_SELF, order, re.IGNORECASE))
    if own and to_self:
        recipients.setdefault("To", []).append(own)
    # "Email me at li@example.com" names one recipient; "to me and li@example.com" names two.
    also_self = _search(r"\bme and\b|\band (?:to )?me\b|[我箱][和与、]|[也并时]发给我", order)
    topic = _captured(_search(_TOPIC, order) or _search(_PURPOSE, order))
    return Wishes(
        recipients=recipients,
        to_self=to_self and not own and ("To" not in recipients or bool(also_self)),
        subject=_captured(subject),
        topic="" if topic == "电子" else re.split(rf" to \S+@|\.(?:\s|$)|{_ADDRESS}", topic)[0].strip(),
        body=body,
        wants_link=bool(_search(_LINK, order)),
        wants_result=bool(_search(_RESULT, order)),
        readdresses=bool(_search(_READDRESS, order)),
        same_mail=not _search(_NEW_MAIL, order) and bool(_search(_SAME_MAIL, order) or not _search(_MAILING, order)),
    )


def _order_and_body(request: str) -> tuple[str, str]:
    """Apart, so that an address inside the message is not taken for its recipient."""
    mailing = _search(_MAILING, request)
    marks = re.finditer(rf"{_DICTATION}|(?:：|(?<!cc):(?=\s))(?!\s*\S+@)", request, re.IGNORECASE | re.ASCII)
    # What comes before the mail is mentioned belongs to another skill: 做个网站，内容是…，然后发给我.
    mark = next((mark for mark in marks if not mailing or mark.start() >= mailing.start()), None)
    quoted = _search(_QUOTED, request)
    if quoted and mailing and quoted.start() > mailing.start() and not is_address(_captured(quoted)):
        opens_body = not mark or not request[mark.end() : quoted.start()].strip(" :：,，")
        if opens_body:
            return request[: quoted.start()] + request[quoted.end() :], _captured(quoted)
    if not mark:
        rest = _search(_UNMARKED, request)
        if rest and not _search(_ABOUT_THE_MAIL, rest[1]):
            return request[: rest.start(1)], re.sub(r" (?:by|via) e-?mail\W*$", "", rest[1]).lstrip(",，")
        return request, ""
    order, body = request[: mark.start()], request[mark.end() :].lstrip(" :：,，\n").removeprefix("说")
    if late := _search(rf"[,，。.;；]\s*(?:发给|发到|收件人[是:：]?|send (?:it )?to)\s*{_ADDRESS}\W*$", body):
        order, body = order + late[0], body[: late.start()]
    return order, re.sub(r"^问问?一?下?[他她]们?", "请问", body).strip()


def _recipients(order: str) -> tuple[dict[str, list[str]], str | None]:
    """The typed addresses by header, and one that the user only gave as their own."""
    recipients: dict[str, list[str]] = {}
    own, role, position = None, "To", 0
    roles = {"own": _OWN_ADDRESS, "nobody": _NOT_TO, "Bcc": _BLIND_COPY_TO, "Cc": _COPY_TO}
    for match in re.finditer(_ADDRESS, order, re.IGNORECASE | re.ASCII):
        before, position = order[position : match.start()], match.end()
        if not _search(r"^(?:[\s,，、;；和与及或]|and|or)*$", before):  # the next in a list keeps its role
            role = next((name for name, pattern in roles.items() if _search(pattern, before)), "To")
        if not is_address(match[0]) or role == "nobody":
            continue
        if role == "own":
            own = match[0]
        elif match[0] not in recipients.setdefault(role, []):
            recipients[role].append(match[0])
    return recipients, own
