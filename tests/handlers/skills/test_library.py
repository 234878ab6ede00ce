import asyncio
import os
import random
from pathlib import Path

import pytest

from handlers.skills import library
from handlers.skills.library import SkillLibrary, SkillSet
from handlers.skills.skill import Skill


def skill(skill_id, *requires, **fields):
    return Skill(**{"id": skill_id, "name": skill_id, "description": "", "folder": Path(), **fields}, requires=requires)


def save(path, text, *, long_ago=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if long_ago:
        os.utime(path, (1e9, 1e9))


@pytest.fixture
def calls_to(monkeypatch):
    def spy(name):
        calls, real = [], getattr(library, name)
        monkeypatch.setattr(library, name, lambda argument: calls.append(argument) or real(argument))
        return calls

    return spy


def test_the_bundled_skills_are_usable():
    skills = SkillLibrary(Path(__file__).parents[3] / "skills").scan()
    assert [skill.problem for skill in skills.all if skill.problem] == []
    for name in ("aiweb-skill.md", "mail-skill.md"):
        assert skills.find(name) in skills.offered
        assert skills.find(name).entry.is_file()


def test_later_folders_are_laid_over_earlier_ones(tmp_path):
    save(tmp_path / "bundled/a.md", "Old.")
    save(tmp_path / "bundled/b.md", "Kept.")
    save(tmp_path / "mine/work/a.md", "New.")
    folders = [tmp_path / name for name in ("bundled", "missing", "mine", "bundled/../mine")]
    assert [(s.id, s.body) for s in SkillLibrary(*folders).scan().all] == [("a.md", "New."), ("b.md", "Kept.")]


async def test_each_change_on_disk_is_seen_by_the_next_call(tmp_path):
    skills, file = SkillLibrary(tmp_path / "later"), tmp_path / "later/a.md"
    assert (await skills.current()).all == ()
    for text in ("One.", "Two.", "Six."):
        save(file, text)
        assert (await skills.current()).find("a").body == text
    file.unlink()
    assert (await skills.current()).all == ()


async def test_a_script_that_arrives_later_mends_its_skill(tmp_path):
    save(tmp_path / "a.md", "---\nmetadata: {entry: a.py}\n---\nText", long_ago=True)
    skills = SkillLibrary(tmp_path)
    assert (await skills.current()).offered == ()
    save(tmp_path / "a.py", "")
    assert (await skills.current()).offered[0].entry == tmp_path / "a.py"


async def test_only_changed_files_are_read_again(tmp_path, calls_to):
    for name in ("a.md", "b.md"):
        save(tmp_path / name, "Text.", long_ago=True)
    skills = SkillLibrary(tmp_path)
    first = await skills.current()
    loads = calls_to("load_skill")
    assert await skills.current() is first
    save(tmp_path / "b.md", "Changed.")
    assert await skills.current() is not first
    assert [document.id for document in loads] == ["b.md"]


async def test_concurrent_callers_share_scans(tmp_path, calls_to):
    save(tmp_path / "a.md", "Text.")
    skills, walks = SkillLibrary(tmp_path), calls_to("find_documents")
    results = await asyncio.gather(*(skills.current() for _ in range(200)))
    assert len({id(result) for result in results}) == 1
    assert len(walks) <= 2


async def test_a_costly_scan_is_reused_for_a_while(tmp_path, calls_to, monkeypatch):
    monkeypatch.setattr(library, "_REST_FACTOR", 1e9)
    skills, walks = SkillLibrary(tmp_path), calls_to("find_documents")
    for _ in range(5):
        await skills.current()
    assert len(walks) == 1


@pytest.mark.parametrize("spelling", ["mail-skill.md", "Mail-Skill", " mail_skill.MD", "邮件"])
def test_a_skill_is_found_as_a_model_spells_it(spelling):
    skills = SkillSet([skill("mail-skill.md", name="邮件"), skill("impostor", name="mail-skill")])
    assert skills.find(spelling).id == "mail-skill.md"


def test_an_exact_id_wins_and_a_near_miss_finds_nothing():
    skills = SkillSet([skill("pdf"), skill("pdf.md"), skill("docx")])
    assert [skills.find(name).id for name in ("pdf", "pdf.md", "docx.md")] == ["pdf", "pdf.md", "docx"]
    assert skills.find("pd") is skills.find("") is None


def test_requirements_follow_the_given_skills_and_may_form_a_cycle():
    skills = SkillSet([skill("a", "c"), skill("b", "a"), skill("c", "d", "a"), skill("d", offered=False)])
    chosen = skills.with_requirements(map(skills.find, "bab"))
    assert [skill.id for skill in chosen] == ["b", "a", "c", "d"]
    assert [skill.id for skill in skills.offered] == ["a", "b", "c"]


def test_a_skill_is_usable_exactly_when_all_that_it_leads_to_is():
    chance, names = random.Random(3), "abcdefgh"
    for _ in range(200):
        needs = {name: chance.sample(names + "?", chance.randint(0, 2)) for name in names}
        skills = SkillSet(skill(name, *needs[name], problem="broken" if name == "a" else None) for name in names)
        for name in names:
            reached = {name}
            for _ in names:
                reached |= {other for each in reached for other in needs.get(each, ())}
            assert (skills.find(name).problem is None) == reached.isdisjoint("a?")
            assert {each.id for each in skills.with_requirements([skills.find(name)])} == reached - {"?"}
