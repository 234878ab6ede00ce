"""How much of a life has been told, and so what to ask about next."""

from msgspec import Struct

from domain.life import SLOTS, STAGES, Stage, Subject
from domain.memoir import Memoir


class Coverage(Struct, frozen=True):
    memoir: Memoir
    snippets: dict[Subject, str]  # of the slots that are filled

    def empty_slots(self, stage: Stage) -> list[str]:
        subjects = (Subject(stage, slot) for slot in SLOTS[stage])
        return [s.slot for s in subjects if s not in self.snippets and s not in self.memoir.skipped]

    @property
    def covered_stages(self) -> list[Stage]:
        return [stage for stage in STAGES if not self.empty_slots(stage)]

    @property
    def current_stage(self) -> Stage:
        """The next that is not covered; after the last, the thinnest chapter that may still be asked about."""
        return next(iter(self.wanted), Subject(STAGES[-1], "")).stage

    @property
    def wanted(self) -> list[Subject]:
        memoir, start = self.memoir, STAGES.index(self.memoir.chosen_stage)
        in_turn = (*STAGES[start:], *STAGES[:start])
        empty = [Subject(stage, slot) for stage in in_turn for slot in self.empty_slots(stage)]
        filled = [subject for subject in self.snippets if subject not in memoir.skipped]
        # Within a chapter the slots take turns, so that going deeper does not mean one thing over and over.
        return empty + sorted(
            filled, key=lambda s: (memoir.chapter(s.stage).passages, (SLOTS[s.stage].index(s.slot) - memoir.turns) % 4)
        )
