"""How well the rules route requests to the bundled skills, on model-written, model-labelled sentences.

Run from the project's root: python -m benchmarks.routing [--misses] [FILE ...]
"""

import argparse
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from handlers.skills.library import SkillLibrary
from handlers.skills.matching import Matcher

SENTENCES = Path(__file__).with_name("sentences")
FILES = sorted(SENTENCES.glob("*.txt"))
SKILLS = Path(__file__).parent.parent / "skills"


class Outcome(NamedTuple):
    text: str
    expected: list[str]
    found: list[str]

    @property
    def language(self) -> str:
        return "Chinese" if re.search("[一-鿿]", self.text) else "English"


def route(matcher: Matcher, path: Path) -> Iterator[Outcome]:
    """A line in brackets names the skills that the sentences under it ask for."""
    expected: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            expected = line.strip("[]").split()
        elif line and not line.startswith("#"):
            yield Outcome(line, expected, [skill.id for skill in matcher.match(line.replace(r"\n", "\n"))])


def summary(outcomes: Sequence[Outcome]) -> str:
    found = [each.found == each.expected for each in outcomes if each.expected]
    started = [bool(each.found) for each in outcomes if not each.expected]
    return f"recall {share(found)}   false starts {share(started)}"


def share(answers: Sequence[bool]) -> str:
    return f"{sum(answers):3}/{len(answers):<3} {sum(answers) / max(1, len(answers)):6.1%}"


def main(_rig: object) -> None:
    report(FILES, with_misses=False)


def report(files: Sequence[Path], *, with_misses: bool) -> None:
    matcher = Matcher(SkillLibrary(SKILLS).scan().offered)
    for path in files:
        started = time.perf_counter()
        outcomes = list(route(matcher, path))
        seconds_each = (time.perf_counter() - started) / max(1, len(outcomes))
        print(f"{path.name} (model-labelled), {seconds_each * 1000:.2f} ms a sentence")
        for language in ("Chinese", "English"):
            print(f"  {language}  {summary([each for each in outcomes if each.language == language])}")
        print(f"  Both     {summary(outcomes)}")
        for each in outcomes:
            if with_misses and each.found != each.expected:
                print(f"    {each.text}  ->  {each.found}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--misses", action="store_true", help="list the sentences that went wrong")
    arguments = parser.parse_args()
    report(arguments.files, with_misses=arguments.misses)
