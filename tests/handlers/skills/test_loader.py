import os
import random
from pathlib import Path

import msgspec
import pytest

from handlers.skills.library import SkillLibrary
from handlers.skills.loader import MAX_CHARACTERS
from handlers.skills.skill import with_folder

CLEAN = """\
---
name: weekly
description: "Writes a report: what was done, and room #12"
metadata:
  requires: [a.md, b.md]
  examples: [写周报, 总结本周]
  entry: run.py
---
# 周报

One.

---

Two: ${SKILL_DIR}/notes.txt
"""


@pytest.fixture
def load(tmp_path):
    def load(content, path="weekly/SKILL.md"):
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        (file.parent / "run.py").touch()
        for other in ("a.md", "b.md"):
            (tmp_path / other).write_text("Another skill.")
        skills = SkillLibrary(tmp_path).scan()
        assert skills.find("a.md") in skills.offered
        return skills.find("weekly")

    return load


def problems(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("Does a thing.")
    return {skill.id: skill.problem for skill in SkillLibrary(root).scan().all}


def test_a_folder_skill_is_read_whole(load, tmp_path):
    skill = load(CLEAN)
    assert (skill.id, skill.problem, skill.offered) == ("weekly", None, True)
    assert skill.description == "Writes a report: what was done, and room #12"
    assert (skill.requires, skill.examples) == (("a.md", "b.md"), ("写周报", "总结本周"))
    assert skill.entry == tmp_path / "weekly/run.py"
    assert skill.body == "# 周报\n\nOne.\n\n---\n\nTwo: ${SKILL_DIR}/notes.txt"


UNTIDY = {
    "unquoted colon": CLEAN.replace('"', ""),
    "unquoted over two lines": CLEAN.replace('"', "").replace("done, ", "done,\n  "),
    "block description": CLEAN.replace('"Writes', ">-\n  Writes").replace('12"', "12"),
    "comments": CLEAN.replace("name: weekly", "name: weekly # short\n# checked"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines first": "\n  \n" + CLEAN,
    "comment first": "<!-- MIT -->\n" + CLEAN,
    "spaces after the dashes": CLEAN.replace("---\n", "---  \n", 2),
    "full-width colons": CLEAN.replace(': "', '："').replace("name: ", "name：").replace("s: [", "s：["),
    "full-width metadata colon": CLEAN.replace("metadata:", "metadata：").replace("entry: ", "entry："),
    "full-width commas": CLEAN.replace("a.md, ", "a.md，").replace("周报, ", "周报，"),
    "no space after a colon": CLEAN.replace("name: ", "name:").replace("entry: ", "entry:"),
    "tabs": CLEAN.replace("\n  ", "\n\t"),
    "full-width indent": CLEAN.replace("\n  ", "\n\u3000"),
    "strings for lists": CLEAN.replace("[a.md, b.md]", "a.md b.md").replace("[写周报, 总结本周]", "写周报；总结本周"),
    "foreign fields": CLEAN.replace("metadata:", "argument-hint: [file] [mode]\n作者: 王\nmetadata:\n  tags: [x]"),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_loads_as_the_clean_one_does(load, content):
    assert content != CLEAN
    assert load(content) == load(CLEAN)


def test_the_file_name_may_be_in_any_case(load):
    assert load(CLEAN, "weekly/skill.MD").problem is None


BAD = [
    (CLEAN.encode("gbk"), "not UTF-8"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    ("Hello".encode("utf-16-le"), "NUL"),
    ("\n", "no description or instructions"),
    ("---\nname: weekly\n\nText", "no closing"),
    (f"```markdown\n{CLEAN}```", "code fence"),
    ("# Title\n" + CLEAN, "must come first"),
    (CLEAN.replace("b.md]", "b.md"), "not valid YAML at line 6"),
    (CLEAN.replace("\n  ", "\n"), "indented under"),
    (CLEAN.replace("run.py", "[" * 5000), "nested too deeply"),
    (CLEAN.replace("run.py", "gone.py"), "gone.py"),
    (CLEAN.replace("run.py", "../a.md"), "inside"),
    (CLEAN.replace("run.py", "[run.py]"), "one path"),
    (CLEAN.replace("b.md", "c.md"), "c.md, which is not installed"),
    ("长" * (MAX_CHARACTERS + 1), "200,000"),
]


@pytest.mark.parametrize(("content", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_file_is_listed_with_the_cause(load, content, cause):
    assert cause in load(content).problem


def test_a_long_skill_is_kept_whole(load):
    assert len(load("长" * MAX_CHARACTERS).body) == MAX_CHARACTERS


def test_an_entry_may_not_link_out_of_its_folder(load, tmp_path):
    (tmp_path / "weekly").mkdir()
    (tmp_path / "weekly/link.py").symlink_to(tmp_path / "a.md")
    skill = load(CLEAN.replace("run.py", "link.py"))
    assert "inside" in skill.problem
    assert skill.entry is None


@pytest.mark.parametrize(
    ("content", "description"),
    [
        ("# 周报\n\n## 用途\n写每周的\n总结。\n\n更多。", "周报: 写每周的 总结。"),
        ("Writes reports.\n\n# Steps", "Writes reports."),
        ("---\n\n# Reports\n\n---\n```sh\n# no\n```\nWeekly ones.", "Reports: Weekly ones."),
        ("---\nname: weekly\n---\n# Reports", "Reports"),
    ],
)
def test_the_description_falls_back_to_the_opening_words(load, content, description):
    skill = load(content, "weekly.md")
    assert (skill.id, skill.description, skill.problem) == ("weekly.md", description, None)


@pytest.mark.parametrize(
    "metadata",
    [
        '{"openclaw": {"emoji": "🦞", "requires": {"bins": ["gh"]}}}',
        '\n  {\n    "openclaw": { "requires": { "env": ["KEY"], }, },\n  }',
        "\n  requires:\n    bins: [gh]",
        "\n  requires:\n    - bin: gh",
        "\n  hermes:\n    tags: [a, b]\n    requires_toolsets: [web]",
        "\n  requires:",
        "just words",
    ],
)
def test_the_metadata_of_other_runtimes_does_no_harm(load, metadata):
    skill = load(f"---\ndescription: d\nrequires: [python3]\nmetadata: {metadata}\n---\nText")
    assert (skill.problem, skill.requires) == (None, ())


def test_examples_keep_their_punctuation(load):
    skill = load("---\nmetadata:\n  examples:\n  - 写信，说我请假\n  - Translate: hello\n  - no\n---\nText")
    assert skill.examples == ("写信，说我请假", "Translate: hello", "no")


def test_an_alias_bomb_is_never_expanded(load):
    levels = "".join(f"  n{n + 1}: &n{n + 1} {{<<: [{f'*n{n}, ' * 9}]}}\n" for n in range(40))
    skill = load(f"---\nmetadata:\n  n0: &n0 {{a: b}}\n{levels}  examples: [*n40, hello]\n---\nText")
    assert skill.examples == ("hello",)


def test_some_skills_are_usable_but_not_offered(load, tmp_path):
    skill = load("---\ndisable-model-invocation: true # by hand only\n---\nText")
    assert (skill.offered, skill.problem) == (False, None)
    problems(tmp_path, "kanban-handler.md", "kanban-handler/SKILL.md")
    assert [skill.id for skill in SkillLibrary(tmp_path).scan().offered] == ["a.md", "b.md"]


def test_only_skills_are_found(tmp_path):
    skills = ["flat.md", "readme-writer.md", "office/docs/pdf/SKILL.md", "office/memo.md"]
    others = ["README.md", "readme.zh-CN.md", "LICENSE.md", "office/DESCRIPTION.md", "office/docs/pdf/forms.md"]
    others += ["office/docs/pdf/sample/SKILL.md", ".git/x.md", "node_modules/x/SKILL.md", "._flat.md", "notes.txt"]
    assert problems(tmp_path, *skills, *others) == dict.fromkeys(["flat.md", "memo.md", "pdf", "readme-writer.md"])


def test_a_second_skill_with_one_id_is_reported(tmp_path):
    found = problems(tmp_path, "a/pdf/SKILL.md", "b/pdf/SKILL.md")
    assert found["pdf"] is None
    assert "a/pdf/SKILL.md already has the id" in found["./b/pdf/SKILL.md"]


def test_odd_files_and_links_hide_no_skill(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self.md").symlink_to("self.md")
    (tmp_path / "moved").symlink_to("nowhere")
    (tmp_path / "linked").symlink_to(".store/real")
    os.mkfifo(tmp_path / "pipe.md")
    found = problems(tmp_path, "good.md", ".store/real/SKILL.md")
    assert [name for name, problem in found.items() if not problem] == ["good.md", "linked"]
    assert [name for name, problem in found.items() if problem] == ["moved", "pipe.md", "self.md"]
    assert str(tmp_path) not in str(found)


def test_a_stray_skill_file_at_the_top_hides_no_skill(tmp_path):
    found = problems(tmp_path, "SKILL.md", "good.md")
    assert "folder of its own" in found["SKILL.md"]
    assert found["good.md"] is None


def test_every_runtimes_placeholder_becomes_the_folder():
    text = "${SKILL_DIR} ${CLAUDE_SKILL_DIR} ${HERMES_SKILL_DIR} {baseDir} ${HOME} `${baseDir}`"
    assert with_folder(text, r"C:\1") == r"C:\1 C:\1 C:\1 C:\1 ${HOME} `${baseDir}`"


def test_no_damage_to_a_file_raises_or_yields_unsendable_text(load):
    chance = random.Random(7)
    scraps = [*":：,，[]{}\"'#&*!|>?%@-\n\t \x07", "---\n", '"\\ud800"', '"\\0"', '"\\U99999999"', '"\\UFFFFFFFF"']
    for _ in range(400):
        text = CLEAN
        for _ in range(chance.randint(1, 4)):
            at = chance.choice([chance.randrange(160), text.find("run.py"), text.find('"')])
            text = text[:at] + chance.choice(scraps) + text[at + chance.choice([0, 1, 6]) :]
        skill = load(text)
        assert skill.problem or skill.description
        assert b"\\u0000" not in msgspec.json.encode(skill, enc_hook=Path.as_posix)
