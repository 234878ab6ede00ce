"""Reads a skill's front matter, as people type it.

Each top-level field is parsed alone and only if we use it, because other runtimes accept fields that are not YAML
(`argument-hint: [file] [mode]`). Values stay YAML nodes, so aliases are never expanded and `no` stays a word.
"""

import re
import textwrap
from contextlib import suppress

import yaml
from msgspec import Struct

from domain.text import one_line

_OPENING = re.compile(r"\s*(?:<!--(?:(?!-->).)*-->\s*)?-{3,}[^\S\n]*\n", re.DOTALL)
_CLOSING = re.compile(r"^(?:-{3,}|\.{3})[^\S\n]*$", re.MULTILINE)
_MISPLACED = re.compile(r"(?:(?!```|~~~).*\n){1,5}-{3,}[^\S\n]*\n(?:name|description)[:：]")
_FENCED = re.compile(r"\s*`{3,}\w*\n-{3,}\n\w+[:：]")
_FIELD = re.compile(r"""^["']?(\w[\w.-]*)["']?[^\S\n]*[:：]""", re.MULTILINE)
_INDENT = re.compile(r"^[^\S\n]+", re.MULTILINE)
_OUR_KEYS = ("requires", "examples", "counterexamples", "entry")
_OUR_KEY = re.compile(rf"""(^ *|[{{,，] *)(["']?(?:{"|".join(_OUR_KEYS)})["']?) *[:：][^\S\n]*""", re.MULTILINE)
_NULLS = ("", "~", "null")


class BadSkill(Exception):
    """The document cannot be used; the message says why."""


class FrontMatter(Struct, frozen=True, kw_only=True):
    name: str = ""
    description: str = ""
    hidden: bool = False
    requires: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    counterexamples: tuple[str, ...] = ()
    entry: str = ""


class _Field(Struct, frozen=True):
    line: int
    source: str  # all that follows the colon


def split_document(text: str) -> tuple[FrontMatter, str]:
    """The front matter, empty if there is none, and the body."""
    opening = _OPENING.match(text)
    if opening:
        closing = _CLOSING.search(text, opening.end())
        block = text[opening.end() : closing.start() if closing else None]
        fields = _fields(block, first_line=opening[0].count("\n") + 1)
        if fields and closing:
            return _front_matter(fields), text[closing.end() :].strip("\n")
        if fields.keys() & {"name", "description", "metadata"}:
            raise BadSkill("the front matter has no closing `---` line")
    elif _FENCED.match(text):
        raise BadSkill("the document is inside a code fence, as copied from a chat: remove the ``` lines around it")
    elif _MISPLACED.match(text):
        raise BadSkill("the front matter must come first, but there is text above its `---` line")
    return FrontMatter(), text.strip("\n")


def _fields(block: str, first_line: int) -> dict[str, _Field]:
    block = textwrap.dedent(_INDENT.sub(_as_spaces, block))
    parts = _FIELD.split(block)
    line = first_line + parts[0].count("\n")
    fields = {}
    for key, source in zip(parts[1::2], parts[2::2], strict=True):
        fields[key.lower().replace("_", "-")] = _Field(line, source)
        line += source.count("\n")
    return fields


def _as_spaces(indent: re.Match[str]) -> str:
    return " " * len(indent[0].expandtabs(4).replace("\u3000", "  "))


def _front_matter(fields: dict[str, _Field]) -> FrontMatter:
    ours = _metadata(fields)
    entry = ours.get("entry")
    hidden = _prose(fields.get("disable-model-invocation")).partition("#")[0].strip()
    return FrontMatter(
        name=_prose(fields.get("name")),
        description=_prose(fields.get("description")),
        hidden=hidden.lower() in ("true", "yes", "on", "1"),
        requires=_skill_ids(ours.get("requires")),
        examples=_sentences(ours.get("examples")),
        counterexamples=_sentences(ours.get("counterexamples")),
        entry=_entry(entry) if entry else "",
    )


def _prose(field: _Field | None) -> str:
    """Quoted and block values are YAML. Anything else is taken as typed, colons and `#12` too, up to a ` # comment`."""
    if field is None:
        return ""
    text = re.sub(r"\n#.*", "", field.source)
    if text.lstrip().startswith(("'", '"', "|", ">")):
        with suppress(yaml.YAMLError, ValueError, OverflowError):
            node = yaml.compose(text.lstrip(), yaml.BaseLoader)
            if isinstance(node, yaml.ScalarNode):
                return one_line(_text(node))
    text = one_line(re.sub(r"\s#\s.*", "", text))
    return "" if text in _NULLS else text


def _metadata(fields: dict[str, _Field]) -> dict[str, yaml.Node]:
    field = fields.get("metadata")
    if field is None:
        return {}
    if not field.source.strip() and (stray := sorted(fields.keys() & _OUR_KEYS)):
        raise BadSkill(f"`{stray[0]}` must be indented under `metadata`")
    source, mentions = _OUR_KEY.subn(lambda key: f"{key[1].replace('，', ', ')}{key[2]}: ", field.source)
    if not mentions:
        return {}
    try:
        node = yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = field.line + (error.problem_mark.line if error.problem_mark else 0)
        raise BadSkill(
            f"`metadata` is not valid YAML at line {line}: {error.problem}. "
            "Check the indentation, use ASCII commas and brackets, and quote text that has punctuation"
        ) from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise BadSkill("`metadata` has a character that YAML does not allow") from error
    except RecursionError as error:
        raise BadSkill("`metadata` is nested too deeply") from error
    if not isinstance(node, yaml.MappingNode):
        raise BadSkill("`metadata` must be a mapping, with a `key: value` on each indented line")
    return {key.value: value for key, value in node.value if key.value in _OUR_KEYS}


def _text(node: yaml.ScalarNode) -> str:
    # JSON-style escapes can leave NUL and halves of surrogate pairs, which no database takes.
    text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "").strip()
    return "" if text in _NULLS else text


def _entry(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise BadSkill("`entry` must be one path")
    return _text(node)


def _items(node: yaml.SequenceNode) -> list[yaml.Node]:
    return list(dict.fromkeys(node.value))  # an alias is the same node again


def _pieces(texts: list[str], separators: str) -> tuple[str, ...]:
    pieces = (piece.strip() for text in texts for piece in re.split(separators, text))
    return tuple(dict.fromkeys(filter(None, pieces)))


def _skill_ids(node: yaml.Node | None) -> tuple[str, ...]:
    """Mappings are left out: that is how other runtimes list programs and settings."""
    if isinstance(node, yaml.ScalarNode):
        return _pieces([_text(node)], r"[\s,，、;；]")
    if isinstance(node, yaml.SequenceNode):
        return _pieces([_text(item) for item in _items(node) if isinstance(item, yaml.ScalarNode)], "[,，、]")
    return ()


def _sentences(node: yaml.Node | None) -> tuple[str, ...]:
    if isinstance(node, yaml.ScalarNode):
        text = _text(node)
        # A sentence may hold commas, so they only separate when nothing else does.
        return _pieces([text], next((marks for marks in ("\n", "[;；|]") if re.search(marks, text)), "[,，、]"))
    if not isinstance(node, yaml.SequenceNode):
        return ()
    items = _items(node)
    texts = [_sentence(item) for item in items]
    if node.flow_style and len(items) == 1 and isinstance(items[0], yaml.ScalarNode) and not items[0].style:
        return _pieces(texts, "[，、]")  # `[甲，乙]`, which YAML takes for one item
    return tuple(dict.fromkeys(filter(None, texts)))


def _sentence(node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode):
        return _text(node)
    if isinstance(node, yaml.MappingNode) and len(node.value) == 1:  # `- Translate: hello`
        halves = node.value[0]
        if all(isinstance(half, yaml.ScalarNode) for half in halves):
            return ": ".join(map(_text, halves)).strip()
    return ""
