"""Which colours a sentence asks for or rules out, and a readable palette for one of them."""

import colorsys
import re
from typing import NamedTuple


class Colour(NamedTuple):
    value: str
    zh: str  # alternatives, the usual name first
    en: str


# Compound names come before the plain ones that they contain.
COLOURS = {
    "navy": Colour("#1e3a8a", "深蓝|藏青|藏蓝|海军蓝", "navy blue|navy|dark blue|deep blue|indigo"),
    "sky blue": Colour("#38bdf8", "天蓝|浅蓝|淡蓝", "sky blue|light blue|pale blue"),
    "dark green": Colour("#14532d", "墨绿|深绿", "dark green|deep green|forest green"),
    "light green": Colour("#6fcf8b", "浅绿|淡绿|薄荷绿", "light green|pale green|mint green"),
    "burgundy": Colour("#881337", "酒红|深红|暗红", "burgundy|maroon|dark red|wine red"),
    "pink": Colour("#db2777", "粉|粉红|玫红|桃红", "pink|magenta"),
    "orange": Colour("#ea580c", "橙|橘|橙黄|橘黄|橘红|暖", "orange|warm(?= colou?r| tone)"),
    "gold": Colour("#d4a017", "金|金黄", "gold|golden"),
    "teal": Colour("#0f766e", "青|蓝绿|青绿", "teal|cyan|turquoise"),
    "red": Colour("#d12626", "红", "red|crimson"),
    "yellow": Colour("#facc15", "黄", "yellow"),
    "green": Colour("#15803d", "绿", "green"),
    "blue": Colour("#2563eb", "蓝|冷", "blue"),
    "purple": Colour("#7c3aed", "紫", "purple|violet|lavender"),
    "brown": Colour("#9a5426", "棕|咖啡|褐", "brown|beige"),
    "grey": Colour("#52525b", "灰|银|黑白", "grey|gray|silver|monochrome|black and white"),
}
_THEMES = {
    "dark": r"(?:深|暗|黑)色|暗黑|黑暗模式|夜间(?:模式|主题)|黑底|\b(?:dark|darker|black|night mode)\b",
    "light": r"(?:浅|亮|白)色|明亮|日间(?:模式|主题)|白底|\b(?:lighter|white|light(?= theme| mode| back| colo|\W*$))\b",
}
# A colour word alone is no wish: 红酒, 黄山, green tea.
_AS_COLOUR = r"(?:色|(?=的|系|调|主题|配色|风格|背景|[吧啊呀]|$)|(?<=黑白)|(?=[白黑金]色?(?:配色|主题|风格|色调)))"
_NOT_A_COLOUR = r"(?:tea|wine|juice|energy|chocolate|coffee|pepper|bean|cat|dog|friday|belt|cross|retriever|medal)"
_MENTIONS = {
    **{name: rf"(?:{colour.zh}){_AS_COLOUR}|\b(?:{colour.en})\b" for name, colour in COLOURS.items()},
    **_THEMES,
    "hex": r"#(?:[0-9a-f]{6}|(?!\d{3}\b)[0-9a-f]{3})(?![0-9a-z])",
}
_MENTION = re.compile(
    rf"(?:{'|'.join(f'({pattern})' for pattern in _MENTIONS.values())})(?!食品|能源|环保| {_NOT_A_COLOUR}s?\b)",
    re.ASCII,
)
_STANCE = re.compile(
    r"(?P<against>(?:不(?![错如过妨])|(?<![特分区类级个])别|勿)[太很怎么再是想要喜欢爱使用改换做弄成为]*"
    r"|讨厌|避免|除了|去掉|而非|看腻"
    r"|(?:\b(?:not|no|never|dont|cannot|without|avoids?|hates?|dislikes?|except|anything but|instead of|rather than"
    r"|tired of|less|remove|stop)|n['’]t)\b(?: (?:really|ever|longer|to|it|want|like|use|make)s?\b)*)"
    r"|(?P<instead>[改换变调][成为用]|\b(?:to|into)\b)"
    r"|[要用但]|喜欢|\b(?:but|use|make|prefers?|likes?|loves?|wants?)\b",
    re.ASCII,
)
_COMPLAINT = re.compile(
    r"的?(?:太(?!好|棒|美|漂亮)|不(?:太|怎么)?(?:好|要|喜欢|行|合适)|我不|难看|就算了|以外|之外|除外)"
    r"| (?:is|looks) (?:too|ugly|not|awful)"
)


class Taste(NamedTuple):
    colour: str | None = None  # a key of COLOURS, or `#rrggbb`
    theme: str | None = None
    disliked: frozenset[str] = frozenset()


def taste_in(text: str) -> Taste:
    colours: list[str] = []
    theme, disliked = None, set()
    for clause in re.split(r"[,，.。;；!！?？\n]", text.lower()):
        for mention in _MENTION.finditer(clause := clause.strip()):
            name = list(_MENTIONS)[(mention.lastindex or 1) - 1]
            stances = [stance.lastgroup for stance in _STANCE.finditer(clause, 0, mention.start())]
            against = stances[-1:] == ["against"] or bool(_COMPLAINT.match(clause, mention.end()))
            if name == "hex":
                name = mention[0] if len(mention[0]) == 7 else "#" + "".join(digit * 2 for digit in mention[0][1:])
            if name in _THEMES:
                theme = "dark" if (name == "dark") != against else "light"
            elif against:
                disliked.add(name)
            elif stances[-1:] == ["instead"] and not re.search(r"(?:和|与|加|and )$", clause[: mention.start()]):
                colours = [name]  # "from blue to green"
            else:
                colours.append(name)
    return Taste(next((name for name in colours if name not in disliked), None), theme, frozenset(disliked))


def colour_name(colour: str, language: str) -> str:
    return COLOURS[colour].zh.split("|")[0] + "色" if language == "zh" and colour in COLOURS else colour


def palette(colour: str, theme: str) -> dict[str, str]:
    """CSS custom properties, with text at a contrast of 4.5:1 or more whatever the colour."""
    accent = COLOURS[colour].value if colour in COLOURS else colour
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(accent))
    dark = theme == "dark"

    def shade(level: float, strength: float = 1.0) -> str:
        channels = colorsys.hls_to_rgb(hue, min(1.0, max(0.0, level)), saturation * strength)
        return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)

    def standing_out(ground: str, ratio: float) -> str:
        candidates = (shade(lightness + step / 100 * (1 if dark else -1)) for step in range(101))
        return next(candidate for candidate in candidates if contrast(candidate, ground) >= ratio)

    page, soft = (shade(0.07, 0.3), shade(0.15, 0.4)) if dark else (shade(0.985, 0.6), shade(0.935, 0.7))
    accent = standing_out(page, 6.5 if dark else 1.3)
    return {
        "accent": accent,
        "on-accent": "#ffffff" if contrast(accent, "#ffffff") >= 4.5 else "#000000",
        "accent-text": standing_out(soft, 4.5),
        "page": page,
        "card": shade(0.11, 0.28) if dark else "#ffffff",
        "soft": soft,
        "line": shade(0.21, 0.25) if dark else shade(0.88, 0.35),
        "text": shade(0.95, 0.3) if dark else shade(0.12, 0.35),
        "muted": shade(0.74, 0.15) if dark else shade(0.35, 0.15),
    }


def contrast(one: str, other: str) -> float:
    """The WCAG contrast ratio."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(colour: str) -> list[float]:
    return [channel / 255 for channel in bytes.fromhex(colour[1:])]
