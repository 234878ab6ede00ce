"""What a request says about a site, as far as rules can tell."""

import re
from difflib import get_close_matches
from typing import Any, NamedTuple

from site_colours import Taste, taste_in

_SITE = (
    r"(?:网站|网页|官网|主页|首页|博客|作品集|页面|落地页|站点"
    r"|\b(?:web ?site|site|(?:web|home|landing) ?page|page|blog|portfolio)\b)"
)
_NEW = (
    rf"(?:创建|新建|生成|搭建|制作|重做|重新做|(?:[做建搭写弄来]|设计|开发)一?个)[^，。,]{{0,40}}?{_SITE}"
    rf"|[做建]{_SITE}|(?:想要|需要|我要)一?个(?!.{{1,2}}色的?{_SITE})[^，。,]{{0,40}}?{_SITE}"
    r"|\b(?:build|create|generate|(?:make|design|need|want|like|set up)(?: me| us)? (?:an?|another))\b"
    rf"(?:(?! (?:on|to|in) )[^,.]){{0,60}}?(?<! the )(?<! this ){_SITE}|\bstart (?:over|again)\b"
)
_HOMOPHONES = {"网站": "网[占战栈]|[往王]站", "网页": "网[叶业夜]"}
_LONG_SITE_WORDS = ("website", "webpage", "homepage", "portfolio")
_CHANGE = r"[改换删]|\b(?:change|rename|update|switch|turn|remove|make (?:it|the))\b"
_ADD_OR_REMOVE = r"加|添|删|放[上一个]|\b(?:add|insert|delete|put)\b"
_OTHER_COLOUR = r"换(?:一?[个种]|一下)?(?:颜色|配色)|\b(?:another|different|change the) colou?rs?\b"
_MAILING = r"发[给到送至我]|发.{0,3}邮件|通知我|\bsend\b|\b(?:e-?mail|mail) (?:me|it|the|him|her|them|to)\b"
_SMALL_TALK = (
    r"(?:你好|您好|谢谢你?|多谢|麻烦你?了?|好的?|很好|不错|嗯|(?:做好|做完|完成)[之以]?[后了]|(?:其他|其余|别的)都?(?:不变|不动)"
    r"|hi|hello|please|thanks|thank you|ok|okay|great|nice|actually|keep the rest|when (?:it['’]s |it is )?done)"
)
_CLAUSE_END = (
    r"[,，。;；!！?？\n]|\.(?=\s|$)|并且?(?=[把加添发删])|然后| and (?=(?:then|add|make|send|e-?mail|put|change)\b)"
)

_NAMING = (
    r"(?:(?:名字|名称|标题|店名|站名)就?(?:[改换设][成为叫]|叫做?|[是为:：])|改名[为成叫]?|[取起命]名[为叫]?|名为|名叫|(?<!我)叫做?"
    r"|\b(?:called|named|titled|(?:call|name) it|rename(?: it| the \w+)?(?: to)?|(?:name|title) (?:is|to|should be))\b)"
)
_QUOTED = r"""[“「『《"]([^”」』》"\n]{1,60})[”」』》"]|(?<!\w)['‘]([^\n]{1,60}?)['’](?!\w)"""
_PHRASE_END = r"[,，。;；!！?？\n]|\.(?:\s|$)|$| (?:in|with|that|using|please|and (?:then|add|make|send|e-?mail|use))\b"
_NAME_END = rf"(?=的[^的，。,]{{0,8}}(?:{_SITE}|店|公司)|吧|并[把且发]|然后|{_PHRASE_END})"
_MAKING = r"(?:快速|重新|再|先|来)?(?:做|创建|新建|建|生成|搭|设计|制作|开发|写|弄)"
_SUBJECTS = (
    rf"(?:[给帮替]|(?<![因名作])为)(?!一?下|忙|(?:我们|我|自己)?{_MAKING})([^，。,]{{2,20}}?){_MAKING}",
    rf"(?:关于|介绍|展示|卖)([^，。,]{{1,20}}?)(?:的{_SITE}|[，。,]|$)",
    rf"(?:一个|[做建搭写弄来要]个|创建|生成|搭建|制作)(?:一?个(?!人))?(?:[^，。,]*的)?([^，。,的]{{0,16}}?{_SITE})",
    rf"\b(?:for|about) (?:an? |the )?([^,.;!?\n]{{2,40}}?)(?={_PHRASE_END})",
    rf"\ban? ((?:[\w'-]+ ){{1,4}}?{_SITE})",
)
_FILLER = (
    r"简单|简洁|简约|漂亮|好看|响应式|静态|主题|风格|新(?=网)|(?:网站|网页|页面|官网|站点)$|^个人网站$"
    r"|\b(?:me|us|myself|new|simple|nice|beautiful|modern|small|responsive|static|basic|quick|fast|clean|minimal"
    r"|themed?|mode)\b(?!-)|\b[a-z]+-(?:loading|friendly|page|looking|themed)\b"
    r"|\b(?:web ?site|site|(?:web|landing) ?page|page)$"
)
_EMAIL = r"[a-z0-9][\w.+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_ADDRESS_IS = r"(?:(?<![箱件站页])地址(?:[改换][成为]|[是为:：])|(?<!mail )\baddress(?: is | to |:))"
_SHOW = r"[放写加留附]|显示|展示|联系|\b(?:add|put|show|include|list|display|with|contact)\b"
_REFUSAL = r"不|别|勿|\b(?:not|no|never|without)\b|n['’]t"
_ABOUT_LOOKS = r"主题|配色|颜色|色系|色调|模式|风格|网[站页]|色$|theme|colou?r|mode|site|page|design|^(?:\S+ ){0,4}\S+$"
_A_LIKING = r"喜欢|偏好|爱|讨厌|[要用]|主题|配色|like|love|prefer|favou?rite|hate|avoid|want|use|theme|mode|\bno"


class Wishes(NamedTuple):
    new_site: bool
    is_change: bool
    name: str | None  # one that the user gave
    subject: str | None  # what the site is about, which serves as a name otherwise
    taste: Taste
    other_colour: bool
    contacts: dict[str, str]
    unmet: list[str]  # the clauses that led to nothing


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE | re.ASCII)


def read_wishes(text: str, preferences: dict[str, Any]) -> Wishes:
    if not _search(_NEW, text) and _search(_NEW, mended := _with_site_spelt_right(text)):
        text = mended
    new_site = bool(_search(_NEW, text))
    name = _name(text, new_site)
    if name:
        text = text.replace(name, "\0")  # "Blue Bottle" asks for no colour
    contacts: dict[str, str] = {}
    looks, unmet = [], []
    for clause in dict.fromkeys(filter(None, map(str.strip, re.split(_CLAUSE_END, text)))):
        if _search(_MAILING, clause) and not _search(_NEW, clause):
            continue
        given = _contacts(clause, preferences)
        contacts |= given
        about_looks = taste_in(clause) != Taste() or _search(_OTHER_COLOUR, clause)
        # "Add a green button" is no reason to repaint the site.
        if about_looks and (_search(_NEW, clause) or not _search(_ADD_OR_REMOVE, clause)):
            looks.append(clause)
        elif not (given or "\0" in clause or _search(rf"{_NEW}|^{_SMALL_TALK}$", clause)):
            unmet.append(clause)
    subject = _subject(text)
    return Wishes(
        new_site=new_site,
        is_change=bool(_search(_CHANGE, text)) and not new_site,
        name=name,
        subject=subject,
        taste=taste_in("\n".join(looks)),
        other_colour=any(_search(_OTHER_COLOUR, clause) for clause in looks),
        contacts=contacts,
        unmet=unmet,
    )


def stored_tastes(preferences: dict[str, Any]) -> list[Taste]:
    """The weightiest first: the latest note, older ones, then the profile's settings."""
    texts = [
        note["summary"]
        for note in reversed(preferences.get("notes") or [])
        if note.get("category") == "design"
        or (
            note.get("category") != "request"
            and _search(_ABOUT_LOOKS, note["summary"])
            and _search(_A_LIKING, note["summary"])
        )
    ]
    metadata = preferences.get("metadata") or {}
    texts += [str(metadata[key]) for key in ("preferred_color", "preferred_theme", "theme") if key in metadata]
    return [taste_in(text) for text in texts]


def _with_site_spelt_right(text: str) -> str:
    """A request is sent here despite a typo, so its clause must not then be reported as unmet."""
    for word, typos in _HOMOPHONES.items():
        text = re.sub(rf"(?:{typos})(?=[吧叫给]|[^一-鿿]|$)", word, text)

    def nearest(word: re.Match[str]) -> str:
        return next(iter(get_close_matches(word[0].lower(), _LONG_SITE_WORDS, cutoff=0.85)), word[0])

    return re.sub("[A-Za-z]{6,}", nearest, text)


def _name(text: str, new_site: bool) -> str | None:
    patterns = [rf"{_NAMING}[ :：]*(?:{_QUOTED})", rf"{_NAMING}[ :：]*([^\n]{{1,60}}?){_NAME_END}"]
    if new_site:
        patterns += [_QUOTED, rf"我叫([^\n]{{1,12}}?){_NAME_END}"]
    for pattern in patterns:
        if match := _search(pattern, text):
            name = match[match.lastindex or 0].strip()
            is_colour = re.fullmatch(r".{1,3}色的?|#\w+|[a-z]+", name) and any(taste_in(name))  # 把标题改成红色
            if name and not is_colour:
                return name
    return None


def _subject(text: str) -> str | None:
    for pattern in _SUBJECTS:
        if (match := _search(pattern, text)) and not _search(rf"[\0@]|{_MAILING}", match[1]):
            words = re.sub(r"^.{1,2}色(?:系|调)?(?!食品|能源|环保)", "", match[1]).split()
            while words and words[0].isascii() and any(taste_in(words[0])) and any(taste_in(" ".join(words))):
                del words[0]
            subject = re.sub(_FILLER, "", " ".join(words), flags=re.IGNORECASE | re.ASCII).strip(" -的")
            if len(subject) > 1:
                return " ".join(word[0].upper() + word[1:] for word in subject.split())
    return None


def _contacts(clause: str, preferences: dict[str, Any]) -> dict[str, str]:
    """The page is public, so it shows only what the user asks to have shown."""
    if _search(_REFUSAL, clause) or _search(_MAILING, clause):
        return {}
    # The detail itself does not ask: 解放路 has a 放 in it.
    shown = _search(_SHOW, re.sub(rf"(?ai){_EMAIL}|{_ADDRESS_IS}.*", "", clause))
    if not shown and _search(r"我的|我家|\bmy\b", clause):
        return {}
    found = {}
    if shown and _search(r"我的?(?:地址[和与、])?(?:电子)?邮[箱件]|\bmy (?:address and )?e-?mail", clause):
        found["email"] = preferences.get("email")
    if shown and _search(r"我的?(?:邮箱[和与、])?[地住]址|\bmy (?:e-?mail and |home |postal )?address", clause):
        found["address"] = preferences.get("address")
    typed = {
        "email": rf"({_EMAIL})" if shown or _search("邮箱|e-?mail", clause) else None,
        "phone": r"(?:电话|手机|\bphone|\btel\b)\D{0,14}?(\+?\(?\d[\d ()-]{5,20}\d)",
        "address": rf"{_ADDRESS_IS}\s*([^@\0]{{3,80}})$",
    }
    found |= {kind: match[1] for kind, pattern in typed.items() if pattern and (match := _search(pattern, clause))}
    return {kind: value for kind, value in found.items() if value}
