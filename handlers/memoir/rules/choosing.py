"""Which question to ask next."""

from collections.abc import Iterator, Sequence

from domain.life import Draft, Subject
from handlers.memoir.rules.bank import BANK, ENTRIES, Entry, Kind, entry_of
from handlers.memoir.rules.placing import subjects_in
from handlers.memoir.rules.speech import denials, mood_of
from handlers.memoir.situation import Situation

_RECENT_MESSAGES = 6
_MOST_OF_A_MESSAGE = 600


class Chooser:
    """The bank, as it stands for one narrator at one moment."""

    def __init__(self, situation: Situation, told: Sequence[Draft], is_moving_on: bool) -> None:
        self._situation = situation
        self._told = told
        self._is_moving_on = is_moving_on
        self._asked = set(situation.asked_ids)
        self._closed = set(situation.skipped)
        if situation.last and is_moving_on:
            self._closed.add(situation.last.subject)
        history = situation.history[-_RECENT_MESSAGES:]
        earlier = [text[:_MOST_OF_A_MESSAGE] for role, text in history if role == "user"]
        self._just_told = "\n".join(draft.text for draft in told)
        self._lately = "\n".join((*earlier, self._just_told))
        # A question that is asked only after a denial is the lasting record of that denial.
        self._denied = {ENTRIES[name].after for name in self._asked if name in ENTRIES} - {""}
        self._denied |= denials("\n".join((*situation.snippets.values(), self._lately)))

    def follow_up(self) -> Entry | None:
        """More about what was just told: once after an opening question, and whenever the narrator wanders."""
        last = self._situation.last
        last_entry = entry_of(last)
        if self._is_moving_on or not self._told:
            return None
        for entry in ENTRIES.values():
            if entry.after in self._denied and entry.kind == "follows" and self._can_ask(entry):
                return entry
        for draft in reversed(self._told):
            has_wandered = last is None or draft.stage != last.subject.stage
            is_grieving = mood_of(draft.text) == "grief"
            enough = ("consoles",) if is_grieving else ("consoles", "follows")
            if last_entry and last_entry.kind in enough and not has_wandered:
                continue
            if last_entry and last_entry.kind == "deepens" and not has_wandered and not is_grieving:
                continue  # a slot's follow-ups are written for its opening questions
            for entry in self._follow_ups(draft, is_grieving):
                if self._can_ask(entry) and entry.is_prompted_by(draft.text) and not entry.is_answered_by(self._lately):
                    return entry
        return None

    def fresh(self) -> Entry | None:
        """The best of what is wanted, and failing that anything that is left."""
        wanted, filled = self._situation.wanted, self._situation.snippets
        # The writer lags: what was told lately may not be among the snippets yet.
        covered = {Subject(draft.stage, draft.slot) for draft in self._told if draft.slot} | self._answered_lately()
        covered |= subjects_in(self._just_told) & {Subject("family", "partner"), Subject("family", "children")}
        empty = [subject for subject in wanted if subject not in filled and subject not in covered]
        rest = [subject for subject in (*wanted, *BANK) if subject not in covered] + list(BANK)
        if last := self._situation.last:
            # Going deeper, finish with one stage before turning to another.
            rest.sort(key=lambda subject: subject.stage != last.subject.stage)
        known = "\n".join((*filled.values(), self._lately))
        searches: tuple[tuple[list[Subject], Kind], ...] = ((empty, "opens"), (rest, "deepens"), (rest, "opens"))
        for subjects, kind in searches:
            for subject in subjects:
                for entry in BANK.get(subject, ()):
                    if entry.kind == kind and self._can_ask(entry) and not entry.is_answered_by(known):
                        return entry
        return None

    def _follow_ups(self, draft: Draft, is_grieving: bool) -> Iterator[Entry]:
        entries = BANK.get(Subject(draft.stage, draft.slot or ""), [])
        if is_grieving:
            stage_wide = [entry for entry in ENTRIES.values() if entry.subject.stage == draft.stage]
            general = [entry for entry in stage_wide if entry.subject.slot in ("turning_event", "hardship")]
            yield from (entry for entry in (*entries, *general) if entry.kind == "consoles")
        else:
            # One that picks up the narrator's own word comes first.
            yield from sorted((entry for entry in entries if entry.kind == "follows"), key=lambda each: not each.when)

    def _answered_lately(self) -> set[Subject]:
        """A follow-up is asked only about something that was told."""
        recent = (ENTRIES.get(name) for name in self._situation.asked_ids[-3:])
        return {entry.subject for entry in recent if entry and entry.kind in ("follows", "consoles")}

    def _can_ask(self, entry: Entry) -> bool:
        return (
            entry.id not in self._asked
            and entry.subject not in self._closed
            and entry.needs not in self._denied
            and (not entry.after or entry.after in self._denied)
        )
