"""The mail skill without a model: writes a draft for the user to check and send. It never sends."""

import json
import re
import sys
import tomllib
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).parent))  # `python -I` leaves the script's own folder out

from mail_request import Wishes, is_address, read_wishes

DRAFT = Path("draft.eml")
MAX_SUBJECT = 120
MAX_DERIVED_SUBJECT = 50

_URL = re.compile(r"https?://[!#-&*-;=?-~]+")


class Draft(NamedTuple):
    recipients: dict[str, list[str]]
    subject: str
    body: str


def compose(task: dict[str, Any], words: dict[str, str]) -> tuple[Draft, list[str]]:
    """The draft, and notes on what the user must still do to it."""
    wishes = read_wishes(task["request"])
    recipients, notes = dict(wishes.recipients), []
    stored = (task.get("preferences") or {}).get("email") or ""
    if wishes.to_self and is_address(stored):
        recipients["To"] = [stored, *recipients.get("To", [])]
    earlier = _earlier_draft() if wishes.same_mail and not task.get("results") else None
    links = _links(task, wishes, revising=earlier is not None)
    message = "\n\n".join(filter(None, [wishes.body, "\n".join([words["link_intro"], *links]) if links else ""]))
    body = words["letter"].format(message or words["blank_body"])
    subject = wishes.subject or _opening(wishes.topic or wishes.body) or (words["link_subject"] if links else "")
    if earlier:
        # "Send it to Wang" must not keep the address of whoever it was for before.
        recipients = recipients if wishes.readdresses or wishes.to_self else earlier.recipients | recipients
        subject, body = wishes.subject or earlier.subject or subject, body if message else earlier.body
        if Draft(recipients, subject, body) == earlier:
            notes.append(words["unchanged"])
    if "To" not in recipients:
        notes.append(words["no_stored_address" if wishes.to_self else "no_address"])
    if words["blank_body"] in body:
        notes.append(words["no_link" if wishes.wants_link else "no_body"])
    return Draft(recipients, _one_line(subject), body), notes


def _links(task: dict[str, Any], wishes: Wishes, *, revising: bool) -> list[str]:
    sources = ["\n".join(task.get("results") or [])]
    if wishes.wants_link or (wishes.wants_result and not wishes.body and not revising):
        sources.append(task["request"].replace(wishes.body or "\0", ""))
        sources += [turn.get("reply") or "" for turn in reversed(task.get("earlier") or [])]
    for source in sources:
        urls = (url.rstrip(".,;:!?]") for url in _URL.findall(source))
        if links := [url for url in dict.fromkeys(urls) if not url.endswith(DRAFT.name)]:
            return links
    return []


def _opening(body: str) -> str:
    sentence = re.split(r"[。！？!?\n，]|\.(?:\s|$)", body, maxsplit=1)[0].strip()
    if len(sentence) > MAX_DERIVED_SUBJECT:
        sentence = sentence[:MAX_DERIVED_SUBJECT].rsplit(" ", 1)[0] + "…"
    return sentence[:1].upper() + sentence[1:]


def _one_line(text: str) -> str:
    # The email package decodes `=?utf-8?q?=0A?=` in a header, which would bring a line break back.
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.replace("=?", "= ?").split())[:MAX_SUBJECT]


def _earlier_draft() -> Draft | None:
    if not DRAFT.is_file():
        return None
    message = message_from_bytes(DRAFT.read_bytes(), policy=policy.default)
    text = message.get_body(("plain",))
    recipients = {
        header: addresses
        for header in ("To", "Cc", "Bcc")
        if header in message
        and (addresses := [each.addr_spec for each in message[header].addresses if is_address(each.addr_spec)])
    }
    body = text.get_content().replace("\r\n", "\n").strip() if text else ""
    return Draft(recipients, _one_line(message.get("Subject", "")), body)


def save(draft: Draft) -> None:
    message = EmailMessage(policy.SMTP)
    for header, addresses in draft.recipients.items():
        message[header] = ", ".join(addresses)
    message["Subject"] = draft.subject
    message["X-Unsent"] = "1"  # mail programs then open it for editing
    message.set_content(draft.body)
    DRAFT.write_bytes(message.as_bytes())


def report(draft: Draft, notes: list[str], link: str, words: dict[str, str]) -> str:
    fields = {"To": "", **{name: ", ".join(each) for name, each in draft.recipients.items()}, "Subject": draft.subject}
    headers = "\n".join(words[name] + (value or words["empty"]) for name, value in fields.items())
    return "\n\n".join([words["unsent"], headers, draft.body, "\n".join([*notes, words["how_to_send"], link])])


def main() -> None:
    task = json.load(sys.stdin.buffer)
    catalogue = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    words = catalogue["en" if task.get("language") == "en" else "zh"]
    draft, notes = compose(task, words)
    save(draft)
    sys.stdout.buffer.write(f"{report(draft, notes, task['files_url'] + DRAFT.name, words)}\n".encode())


if __name__ == "__main__":
    main()
