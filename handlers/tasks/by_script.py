"""A run with no model: each skill's `entry` script, in turn."""

import os
import sys
from pathlib import Path

import anyio
import msgspec

from domain.errors import Invalid
from domain.run import Run, RunCompleted, ToolFinished
from domain.text import MAX_TEXT, abridged
from domain.usage import RULES
from handlers.outside.errors import ToolFailed
from handlers.outside.processes import run_program
from handlers.skills.skill import Skill
from handlers.tasks.briefing import Briefing
from handlers.tasks.journal import Journal
from handlers.tools.tool import Scope

ENTRY = "entry"


class ScriptPerformer:
    name = RULES

    def tools_for(self, run: Run) -> tuple[str, ...]:
        return ()

    async def perform(self, scope: Scope, briefing: Briefing, skills: list[Skill], journal: Journal) -> None:
        needing_a_model = [skill.id for skill in skills if not skill.entry]
        if needing_a_model or not skills:
            raise Invalid("needs_model", skill=", ".join(needing_a_model) or "-")
        results = {e.call_id: e.output for e in journal.earlier if isinstance(e, ToolFinished) and e.tool == ENTRY}
        for skill in skills:
            if skill.id not in results:
                results[skill.id] = await _run_entry(skill, scope, _task_json(scope, briefing, list(results.values())))
                await journal.record(ToolFinished(skill.id, ENTRY, "ok", results[skill.id]))
        await journal.record(RunCompleted("\n\n".join(filter(None, results.values()))))


async def _run_entry(skill: Skill, scope: Scope, task: bytes) -> str:
    assert skill.entry
    folder = scope.workspace.folder
    try:
        done = await run_program(
            _command(skill.entry), folder, {"HOME": str(folder), "SKILL_DIR": str(skill.folder)}, task
        )
        if done.code:
            raise ToolFailed(abridged(done.stderr or done.stdout, 2000) or f"exit code {done.code}")
        await anyio.to_thread.run_sync(scope.workspace.collect)
    except (ToolFailed, OSError) as error:
        raise Invalid("entry_failed", skill=skill.id, reason=error) from None
    return abridged(done.stdout, MAX_TEXT)


def _command(entry: Path) -> list[str]:
    if entry.suffix == ".py":
        return [sys.executable, "-I", "-B", "-X", "utf8", str(entry)]
    return [str(entry)] if os.access(entry, os.X_OK) else ["bash", str(entry)]


def _task_json(scope: Scope, briefing: Briefing, results: list[str]) -> bytes:
    run = scope.run
    task = {
        "task_id": run.id,
        "user_id": run.owner,
        "s_id": run.s_id,
        "instruction": run.instruction,
        "request": run.request,
        "requirements": run.requirements,
        "language": run.language,
        "preferences": briefing.event.profile,
        "files_url": scope.files_url,
        "earlier": [{"request": turn.request, "reply": turn.reply} for turn in briefing.earlier],
        "results": results,
    }
    return msgspec.json.encode(task)
