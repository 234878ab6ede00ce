"""How often the rules put a sentence in the right chapter, on model-written, model-labelled sentences."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from domain.life import STAGES, Question, Stage
from domain.text import language_of
from handlers.memoir.rules.bank import BANK
from handlers.memoir.rules.writing import drafts

SENTENCES = Path(__file__).with_name("sentences") / "stages"

Labelled = tuple[str, Stage]


def read(path: Path) -> Iterator[Labelled]:
    """A line in brackets names the stage of the sentences under it."""
    headings = {f"[{stage}]": stage for stage in STAGES}
    stage = STAGES[0]
    for line in path.read_text(encoding="utf-8").splitlines():
        if line in headings:
            stage = headings[line]
        elif line and not line.startswith("#"):
            yield line, stage


def placed(text: str, asked: Question | None, current: Stage) -> Stage | None:
    """Where most of it went."""
    found = drafts(text, language_of(text), asked, current)
    return max(found, key=lambda draft: len(draft.text)).stage if found else None


def shares(rows: Sequence[Labelled]) -> tuple[float, float, float]:
    """Told in each other stage; told after each other stage's questions; told after its own stage's."""
    unasked: list[bool] = []
    out_of_turn: list[bool] = []
    in_turn: list[bool] = []
    for text, stage in rows:
        unasked += [placed(text, None, other) == stage for other in STAGES if other != stage]
        for subject, entries in BANK.items():
            is_right = placed(text, entries[0].question(language_of(text)), subject.stage) == stage
            (in_turn if subject.stage == stage else out_of_turn).append(is_right)
    return sum(unasked) / len(unasked), sum(out_of_turn) / len(out_of_turn), sum(in_turn) / len(in_turn)


def main(_rig: object) -> None:
    print("| Sentences (model-labelled) | Count | No question | Question on another stage | Question on its stage |")
    print("|---|---|---|---|---|")
    for path in sorted(SENTENCES.glob("*.txt")):
        for language, name in (("zh", "Chinese"), ("en", "English")):
            rows = [row for row in read(path) if language_of(row[0]) == language]
            print(f"| {path.stem}, {name} | {len(rows)} | {' | '.join(f'{share:.1%}' for share in shares(rows))} |")


if __name__ == "__main__":
    main(None)
