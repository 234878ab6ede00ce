"""Email and postal addresses in a text, and which of them the writer gives as their own.

A stored email is somewhere that mail may be sent, so any doubt means None.
"""

import re
from collections.abc import Iterator

from handlers.tasks.phrases import narrow, pattern, unquoted

_EMAIL = re.compile(
    r"(?<![\w%+À-ɏ-])(?<![\w%+À-ɏ-][.'])"  # only from the start of a word: never half an address, and linear time
    r"-*+(?P<address>[\w%+-]++(?:[.'][\w%+-]++)*+@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})(?![\w@À-ɏ-])",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_EMAIL = 254
_LONGEST_ADDRESS = 120
_CONTEXT = 100  # characters read on either side of an address
_MOST_CLAIMS = 50

_INSIDE_URL = re.compile(r"://[\w:.%-]*$", re.ASCII)
_SENTENCE_END = re.compile(r"[。!?;]|\.\s|(?<!:)\n")
_CLAUSE_END = pattern(r"\s*[)>]?\s*(?:$|[,。.!;\n])")
_CLAIM_BEFORE = pattern(r"<own.email_before>(?P<gap>[\s:,(<]{0,4})$")
_NAMES_THE_MAILBOX = pattern("箱|mail")
_CLAIM_AFTER = pattern(r"[\s,]{0,3}<own.email_after>\s*(?:$|[,。.!;\n])")
_ADDRESS_CLAIM = pattern(r"<own.address_before>[ :]{0,3}")
# A comma ends an address unless a number or a name follows, as in "12 High Street, Leeds".
_ADDRESS_END = re.compile(
    r"[。!?;\n]|(?<!\b[A-Z][a-z])(?<!Ave)\.(?!\w)|,(?! ?(?!I\b)[A-Z\d])| (?:and|but|so|with|now)\b"
)
_ASKING = pattern(r"^\s*(?:is|was|do|did|why)\b|是不是|是否")
_QUESTION = pattern("<question>")
_HEARSAY = pattern("<hearsay>")
_DENIAL = pattern("<own.denial>")
_RETRACTION = pattern("<own.retraction>")
_PLACE = pattern("<own.place>")
_NOT_A_PLACE = pattern("<own.not_a_place>")


def emails(text: str) -> list[str]:
    """Every address typed, once each, in order."""
    return list(dict.fromkeys(found["address"] for found in _find_emails(narrow(text))))


def own_email(text: str) -> str | None:
    """The address that the writer calls their own; the last, if they correct themselves."""
    text = unquoted(narrow(text))
    for found in reversed(list(_find_emails(text))[-_MOST_CLAIMS:]):
        if _is_claimed(_sentence_before(text, found.start()), text[found.end() : found.end() + _CONTEXT]):
            return found["address"]
    return None


def own_address(text: str) -> str | None:
    """Where the writer says that they live."""
    text = unquoted(narrow(text))
    for claim in reversed(list(_ADDRESS_CLAIM.finditer(text))[-_MOST_CLAIMS:]):
        rest = text[claim.end() : claim.end() + _LONGEST_ADDRESS + 1]
        address = _ADDRESS_END.split(rest, maxsplit=1)[0]
        after = rest[len(address) :]
        doubted = _QUESTION.search(address + after[:1]) or _RETRACTION.match(after)
        is_place = len(address) <= _LONGEST_ADDRESS and _PLACE.search(address) and not _NOT_A_PLACE.search(address)
        if is_place and not doubted and _is_sincere(_sentence_before(text, claim.start())):
            return address.strip().rstrip("了啦呀啊哦")
    return None


def _find_emails(text: str) -> Iterator[re.Match[str]]:
    for found in _EMAIL.finditer(text):
        is_login = _INSIDE_URL.search(text, max(0, found.start() - _CONTEXT), found.start())
        if len(found["address"]) <= _LONGEST_EMAIL and not is_login:
            yield found


def _is_claimed(before: str, after: str) -> bool:
    if _RETRACTION.match(after):
        return False
    if claim := _CLAIM_BEFORE.search(before):
        # In "发到我的邮箱，boss@x.com 也抄送" the address opens a clause of its own.
        opens_a_clause = "," in claim["gap"] and not (_NAMES_THE_MAILBOX.search(claim[0]) and _CLAUSE_END.match(after))
        is_asked = after.lstrip().startswith("?") and claim[0].rstrip().lower().endswith(("is", "是"))
        return not opens_a_clause and not is_asked and _is_sincere(before[: claim.start()])
    return bool(_CLAIM_AFTER.match(after)) and _is_sincere(before)


def _sentence_before(text: str, position: int) -> str:
    return _SENTENCE_END.split(text[max(0, position - _CONTEXT) : position])[-1]


def _is_sincere(lead_up: str) -> bool:
    """Whether what follows these words is the writer's own plain statement."""
    clause = lead_up.rpartition(",")[2]
    return not (_HEARSAY.search(lead_up) or _DENIAL.search(clause) or _ASKING.search(clause))
