import pytest

from handlers.outside.errors import ToolRefused
from handlers.tools.workspace import MAX_BYTES, Workspace
from tests.support.model import call


@pytest.fixture(scope="module")
def guide(ibbot, add_skill):
    add_skill(ibbot, "guide/SKILL.md", "---\nname: guide\ndescription: A guide\n---\nSee ${SKILL_DIR}/notes/a.md")
    add_skill(ibbot, "guide/.env", "KEY=secret")
    folder = add_skill(ibbot, "guide/notes/a.md", "参考资料").parents[1]
    (folder / "token").symlink_to(ibbot.folder / "data/admin.token")
    return folder


def results(ibbot, model, *calls):
    model.answers("run", *calls, "Done.")
    return ibbot.ended(ibbot.execute("go", ["guide"]))["result"], model.asked("run")[-1].tool_results


def test_a_run_writes_edits_lists_and_reads_its_files(ibbot, model, guide):
    result, told = results(
        ibbot,
        model,
        call("write_file", path="css/样式.css", content="a { color: blue }"),
        call("edit_file", path="./css/样式.css", old="blue", new="green"),
        call("list_files"),
        call("read_file", path="css/样式.css"),
    )
    [file] = result["files"]
    assert (file["name"], result["warnings"]) == ("css/样式.css", [])
    assert file["url"] in told[0]
    assert "css/样式.css (18 bytes)" in told[2]
    assert told[3] == ibbot.http.get(file["url"]).text == "a { color: green }"


def test_a_skills_own_files_can_be_read_by_any_spelling(ibbot, model, guide):
    paths = [f"{guide}/notes/a.md", "${SKILL_DIR}/notes/a.md", "notes/a.md"]
    assert results(ibbot, model, *(call("read_file", path=path) for path in paths))[1] == ["参考资料"] * 3
    assert f"See {guide}/notes/a.md" in model.asked("run")[0].text


def test_no_path_or_link_leads_out(ibbot, model, guide):
    secret = ibbot.folder / "data/admin.token"
    reads = [
        "../../data/admin.token",
        str(secret),
        f"{guide}/token",
        f"{guide}/.env",
        f"{guide}/../../data/admin.token",
    ]
    writes = ["../escaped", f"{guide}/SKILL.md", "a\nb", "x" * 300, "."]
    calls = [*(call("read_file", path=p) for p in reads), *(call("write_file", path=p, content="x") for p in writes)]
    result, told = results(ibbot, model, *calls)
    assert all(text.startswith("[refused]") for text in told), told
    assert (len(result["warnings"]), result["files"]) == (10, [])
    assert not (ibbot.folder / "tasks/escaped").exists()


def test_an_edit_that_is_not_sure_of_its_place_changes_nothing(ibbot, model, guide):
    calls = [call("write_file", path="a", content="x x"), call("edit_file", path="a", old="x", new="y")]
    result, told = results(ibbot, model, *calls)
    assert "2 times" in told[1]
    assert ibbot.http.get(result["files"][0]["url"]).text == "x x"


def test_a_long_file_is_read_in_pages(ibbot, model, guide):
    calls = [call("write_file", path="a", content="头" * 20_000 + "尾"), call("read_file", path="a")]
    _, told = results(ibbot, model, *calls, call("read_file", path="a", offset=20_000))
    assert told[1].endswith("read on with offset=20000]")
    assert told[2] == "尾"


def test_a_tasks_files_are_bounded(tmp_path):
    workspace = Workspace(tmp_path, {})
    workspace.write("big", bytes(MAX_BYTES))
    with pytest.raises(ToolRefused, match="25 MB"):
        workspace.write("straw", b"x")
    assert [path.name for path in tmp_path.iterdir()] == list(workspace.files) == ["big"]


def test_a_file_with_windows_line_ends_can_be_edited(ibbot, model, guide):
    calls = [call("write_file", path="a", content="a\r\nb\r\n"), call("edit_file", path="a", old="a\nb", new="c\nd")]
    assert results(ibbot, model, *calls, call("read_file", path="a"))[1][2] == "c\r\nd\r\n"


def test_the_files_of_a_skill_that_is_installed_as_a_link_can_be_read(ibbot, guide, perform, tmp_path):
    (tmp_path / "SKILL.md").write_text("---\nname: linked\ndescription: Linked\n---\nSee a.md")
    (tmp_path / "a.md").write_text("notes")
    guide.with_name("linked").symlink_to(tmp_path)
    _, told = perform(call("read_file", path="a.md"), call("list_files"), skills=["linked"])
    assert told[0] == "notes"
    assert "linked/a.md" in told[1]
