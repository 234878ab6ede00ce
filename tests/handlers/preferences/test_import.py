from pathlib import Path

import pytest

from projections.preferences import of_users
from tests.support.server import Ibbot

EXAMPLE = Path(__file__).with_name("user123.md")


@pytest.fixture
def ibbot(tmp_path):
    return Ibbot(tmp_path)


def known(ibbot, user_id="user123"):
    with ibbot.storage() as storage:
        return of_users(storage.db, [user_id]).get(user_id)


def test_the_example_imports_to_its_content_and_a_second_time_adds_nothing(tmp_path, database):
    ibbot = Ibbot(tmp_path, database)
    first = ibbot.command("import-prefs", EXAMPLE)
    assert first.stdout == f"{EXAMPLE}: user user123, imported 2 detail(s), 2 preference(s), 2 history line(s)\n"
    user, log = known(ibbot), ibbot.topics()
    assert (user.email, user.address, user.metadata) == ("user@example.com", "北京市朝阳区", {})
    assert user.created_at == "2024-01-01T00:00:00.000Z"
    assert [(p.summary, p.category, p.details) for p in user.preferences] == [
        ("喜欢蓝色主题", "design", "用户表示喜欢蓝色系的网站设计"),
        ("需要快速加载", "performance", "用户强调网站加载速度要快"),
    ]
    assert user.history == EXAMPLE.read_text().splitlines()[-2:]

    second = ibbot.command("import-prefs", EXAMPLE)
    assert (second.returncode, second.stdout) == (0, f"{EXAMPLE}: user user123, nothing new\n")
    assert (known(ibbot), ibbot.topics()) == (user, log)


def test_a_later_file_adds_and_corrects_and_what_it_leaves_out_is_kept(ibbot, tmp_path):
    later = "# 用户偏好文件 - user123\n地址: 上海\n语言: zh\n## 偏好记录\n- 需要快速加载 (performance): 一秒以内\n"
    (tmp_path / "later.md").write_text(later)
    assert ibbot.command("import-prefs", EXAMPLE, "later.md").returncode == 0
    user = known(ibbot)
    assert (user.email, user.address, user.metadata) == ("user@example.com", "上海", {"语言": "zh"})
    assert [p.details for p in user.preferences] == ["用户表示喜欢蓝色系的网站设计", "一秒以内"]


def test_in_a_folder_a_bad_file_is_named_and_the_others_are_imported(ibbot, tmp_path):
    text = EXAMPLE.read_text()
    (tmp_path / "gbk.md").write_text(text.replace("user123", "gbk"), "gbk")
    (tmp_path / "notepad.MD").write_text(text, "utf-8-sig", newline="\r\n")
    (tmp_path / "._notepad.md").write_bytes(b"\0\5\26\7")
    done = ibbot.command("import-prefs", ".")
    assert done.returncode == 1
    assert done.stderr == "ibbot: gbk.md was not imported: line 1: it is not UTF-8 text: save it as UTF-8\n"
    assert (known(ibbot).address, known(ibbot, "gbk")) == ("北京市朝阳区", None)


@pytest.mark.parametrize("path, message", [("missing.md", "there is no missing.md"), ("notes.txt", "line 1")])
def test_with_nothing_to_import_no_database_is_made(ibbot, tmp_path, path, message):
    (tmp_path / "notes.txt").write_text("hello")
    done = ibbot.command("import-prefs", path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert not (tmp_path / "data").exists()
