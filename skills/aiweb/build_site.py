"""The website skill without a model: makes a starter site from a template, or changes the one in the workspace."""

import json
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent))  # `python -I` leaves the script's own folder out

from site_colours import COLOURS, Taste, colour_name
from site_files import Site
from site_request import Wishes, read_wishes, stored_tastes

MAX_READ = 4000  # characters of a request that the rules look at
_SPARE_COLOURS = ("blue", "green", "purple", "orange", "teal", "grey", *COLOURS)


class CannotDo(Exception):
    """Nothing that was asked can be done; the message tells the user why."""


def choose_look(tastes: list[Taste], colour: str, theme: str) -> tuple[str, str]:
    """The first wish wins, unless a weightier taste has ruled it out."""
    theme = next((taste.theme for taste in tastes if taste.theme), theme)
    disliked: set[str] = set()
    for taste in tastes:
        disliked |= taste.disliked
        if taste.colour and taste.colour not in disliked:
            return taste.colour, theme
    return next((spare for spare in (colour, *_SPARE_COLOURS) if spare not in disliked), colour), theme


class Builder:
    def __init__(self, task: dict[str, Any]) -> None:
        self.language = "en" if task.get("language") == "en" else "zh"
        self.preferences = task.get("preferences") or {}
        self.text = "\n".join([task["request"], *(task.get("requirements") or [])])[:MAX_READ]
        self.link = task["files_url"] + "index.html"
        self.words = _catalogue("words.toml")[self.language]
        self.say: dict[str, str] = self.words["reply"]

    def run(self) -> str:
        wishes = read_wishes(self.text, self.preferences)
        if wishes.new_site or not (wishes.is_change or Path("index.html").exists()):
            return self._create(wishes)
        if site := Site.in_workspace():
            return self._change(site, wishes)
        raise CannotDo(self.say["not_ours" if Path("index.html").exists() else "no_site"])

    def _create(self, wishes: Wishes) -> str:
        kind = self._kind(wishes)
        site = Site.new(kind, self.words["page"], self.language)
        name = wishes.name or wishes.subject or kind[self.language]["name"]
        look = choose_look([wishes.taste, *stored_tastes(self.preferences)], kind["colour"], "light")
        site.paint(*look)
        for slot, text in {"name": name, **wishes.contacts}.items():
            site.fill(slot, text)
        site.save()
        # A clause that only says what the site is for was met by its template or its name.
        unmet = [each for each in wishes.unmet if not _is_about(kind, each) and name.lower() not in each.lower()]
        return self._reply(self.say["created"].format(name=name, look=self._describe(*look)), unmet, "starter")

    def _change(self, site: Site, wishes: Wishes) -> str:
        changes = []
        if any(wishes.taste) or wishes.other_colour:
            colour, theme = site.look
            taste = wishes.taste
            if wishes.other_colour and not taste.colour:
                taste = taste._replace(disliked=taste.disliked | {colour})
            # Stored tastes only help to find a colour in place of one that is now ruled out.
            stored = stored_tastes(self.preferences) if colour in taste.disliked else []
            look = choose_look([taste, Taste(theme=theme), *stored], colour, theme)
            site.paint(*look)
            changes.append(self._describe(*look))
        for slot, text in {**({"name": wishes.name} if wishes.name else {}), **wishes.contacts}.items():
            site.fill(slot, text)
            changes.append(self.say[slot].format(text))
        if not changes and wishes.unmet:
            raise CannotDo(self._reply(self.say["unchanged"], wishes.unmet, "limits", link=False))
        site.save()
        summary = self.say["changed"].format(self.say["and"].join(changes)) if changes else self.say["unchanged"]
        return self._reply(summary, wishes.unmet, "limits")

    def _kind(self, wishes: Wishes) -> dict[str, Any]:
        kinds: dict[str, dict[str, Any]] = _catalogue("kinds.toml")
        general = kinds.pop("general")
        # "A blog called Daily Bread" is a blog, so the name counts last.
        texts = (self.text.replace(wishes.name or "\0", ""), self.text)
        return next((kind for text in texts for kind in kinds.values() if _is_about(kind, text)), general)

    def _describe(self, colour: str, theme: str) -> str:
        return self.say[theme].format(colour_name(colour, self.language))

    def _reply(self, summary: str, unmet: list[str], note: str, *, link: bool = True) -> str:
        lines = [summary, self.link] if link else [summary]
        if unmet:
            lines.append(self.say["unmet"].format(self.say["and"].join(unmet)))
        return "\n".join([*lines, self.say[note]])


def _is_about(kind: dict[str, Any], text: str) -> bool:
    return "signs" in kind and bool(re.search(kind["signs"], text, re.IGNORECASE | re.ASCII))


def _catalogue(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def main() -> int:
    try:
        sys.stdout.buffer.write(f"{Builder(json.load(sys.stdin.buffer)).run()}\n".encode())
    except CannotDo as reason:
        sys.stderr.buffer.write(f"{reason}\n".encode())
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
