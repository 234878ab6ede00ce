"""The XML that a link writes, and how it reads what comes back.

Plain elements, not slixmpp's stanza classes: those raise on addresses that servers allow, such as a resource with
an emoji in it.
"""

import re
from hashlib import sha256
from uuid import uuid4
from xml.etree.ElementTree import Element, SubElement

from slixmpp.jid import JID, InvalidJID

from domain.text import MAX_ID

MAX_BODY_BYTES = 60_000  # after escaping; servers cut the stream at 64 KiB to 256 KiB

CLIENT = "{jabber:client}"
MUC = "{http://jabber.org/protocol/muc}"
MUC_USER = "{http://jabber.org/protocol/muc#user}"
MUC_OWNER = "{http://jabber.org/protocol/muc#owner}"
FORMS = "{jabber:x:data}"
RECEIPTS = "{urn:xmpp:receipts}"
PING = "{urn:xmpp:ping}ping"
DELAY = "{urn:xmpp:delay}delay"
FORWARDED = "{urn:xmpp:forward:0}forwarded"

_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPED = re.compile("[&<>'\"]")
_LONGEST_ESCAPE = len("&quot;")


def bare_jid(address: str) -> str | None:
    """Normalised, so that equal addresses are equal strings. None if it is not an address."""
    try:
        return JID(address.partition("/")[0]).bare or None
    except (InvalidJID, UnicodeError):
        return None


def message(to: str, text: str, message_id: str, *, to_room: bool) -> Element:
    stanza = Element(f"{CLIENT}message", to=to, id=_legal(message_id[:MAX_ID]), type="groupchat" if to_room else "chat")
    SubElement(stanza, f"{CLIENT}body").text = _fitted(_legal(text))
    return stanza


def receipt(received: Element) -> Element:
    stanza = Element(f"{CLIENT}message", to=received.get("from", ""), type=received.get("type", "normal"))
    SubElement(stanza, f"{RECEIPTS}received", id=received.get("id", ""))
    return stanza


def presence() -> Element:
    return Element(f"{CLIENT}presence")


def join(room: str, nick: str) -> Element:
    stanza = Element(f"{CLIENT}presence", to=f"{room}/{_legal(nick)}")
    SubElement(SubElement(stanza, f"{MUC}x"), f"{MUC}history", maxstanzas="0")
    return stanza


def open_room(room: str) -> Element:
    """Unlocks a room that our joining has created, and makes it show real JIDs."""
    stanza = Element(f"{CLIENT}iq", to=room, id=uuid4().hex, type="set")
    form = SubElement(SubElement(stanza, f"{MUC_OWNER}query"), f"{FORMS}x", type="submit")
    fields = {"FORM_TYPE": "http://jabber.org/protocol/muc#roomconfig", "muc#roomconfig_whois": "anyone"}
    for name, value in fields.items():
        SubElement(SubElement(form, f"{FORMS}field", var=name), f"{FORMS}value").text = value
    return stanza


def ping(to: str) -> Element:
    stanza = Element(f"{CLIENT}iq", to=to, id=uuid4().hex, type="get")
    SubElement(stanza, PING)
    return stanza


def id_of(stanza: Element) -> str:
    """The id that its sender gave it, short enough to store."""
    given = stanza.get("id", "")
    return given if len(given) <= MAX_ID else sha256(given.encode()).hexdigest()


def condition_of(failure: Element) -> str:
    """The standard name of what went wrong, such as `item-not-found`."""
    names = (child.tag.rpartition("}")[2] for child in _error_in(failure))
    return next((name for name in names if name != "text"), "undefined-condition")


def reason_of(failure: Element) -> str:
    explanation = _error_in(failure).findtext("{*}text")
    return f"{condition_of(failure)}: {explanation[:200]}" if explanation else condition_of(failure)


def _error_in(failure: Element) -> Element:
    """A stanza holds its error, while a stream error or a failed login is one."""
    return next(failure.iterfind(f"{CLIENT}error"), failure)


def _legal(text: str) -> str:
    return _FORBIDDEN_IN_XML.sub("\ufffd", text)


def _fitted(text: str) -> str:
    if len(text) * _LONGEST_ESCAPE <= MAX_BODY_BYTES:
        return text
    size = 0
    for index, character in enumerate(text):
        size += _LONGEST_ESCAPE if _ESCAPED.match(character) else len(character.encode())
        if size > MAX_BODY_BYTES:
            return text[:index] + "…"
    return text
