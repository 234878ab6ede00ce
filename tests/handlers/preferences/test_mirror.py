from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from handlers.preferences.files import file_name
from projections.preference_file import parse
from tests.support.programs import eventually
from tests.support.server import Ibbot, data

EXAMPLE = Path(__file__).with_name("user123.md")
user_ids = st.text(st.characters(codec="utf-8") | st.sampled_from("./\\%-"), min_size=1, max_size=128)


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, new_database):
    with Ibbot(tmp_path_factory.mktemp("mirror"), new_database()) as server:
        (server.folder / "user_prefs").mkdir(exist_ok=True)
        yield server


def file_of(ibbot, user_id):
    return ibbot.folder / "user_prefs" / file_name(user_id)


def file_saying(ibbot, user_id, words):
    def read():
        try:
            return file_of(ibbot, user_id).read_text()
        except FileNotFoundError:
            return ""

    return eventually(lambda: words in (text := read()) and text)


def move_house(ibbot, user_id, address):
    data(ibbot.post("/ibbot/preferences/update", {"user_id": user_id, "address": address}))
    file_saying(ibbot, user_id, address)


def set_aside(ibbot, user_id):
    return [file.read_bytes() for file in ibbot.folder.glob(f"user_prefs/set-aside/{user_id}.*")]


def test_the_file_follows_updates_and_what_the_user_says(ibbot):
    move_house(ibbot, "张三", "杭州")
    ibbot.submit("我喜欢蓝色主题", "张三")
    read = parse(file_saying(ibbot, "张三", "蓝色"), "")
    served = data(ibbot.get("/ibbot/preferences", user_id="张三"))
    assert (read.address, read.history, read.updated_at) == ("杭州", served["history"], served["updated_at"])
    assert file_of(ibbot, "张三").name == "张三.md"
    assert set_aside(ibbot, "张三") == []


def test_an_import_beside_the_server_reaches_the_file_and_importing_that_adds_nothing(ibbot):
    ibbot.command("import-prefs", EXAMPLE)
    file_saying(ibbot, "user123", "- 需要快速加载 (performance): 用户强调网站加载速度要快")
    assert "nothing new" in ibbot.command("import-prefs", "user_prefs/user123.md").stdout


def test_what_changed_while_the_server_was_down_is_written_after_a_restart(ibbot):
    move_house(ibbot, "sleeper", "成都")
    ibbot.kill()
    (ibbot.folder / "new.md").write_text("# 用户偏好文件 - sleeper\n地址: 重庆\n")
    ibbot.command("import-prefs", "new.md")
    ibbot.start()
    file_saying(ibbot, "sleeper", "地址: 重庆")
    assert set_aside(ibbot, "sleeper") == []


def test_a_foreign_file_is_set_aside(ibbot):
    foreign = "我的笔记".encode("gbk")
    file_of(ibbot, "foreign").write_bytes(foreign)
    data(ibbot.post("/ibbot/preferences/update", {"user_id": "foreign", "address": "西安"}))
    eventually(lambda: set_aside(ibbot, "foreign"))
    file_saying(ibbot, "foreign", "西安")
    assert set_aside(ibbot, "foreign") == [foreign]


def test_an_edited_file_is_set_aside_and_can_still_be_imported(ibbot):
    move_house(ibbot, "editor", "南京")
    file = file_of(ibbot, "editor")
    edited = file.read_text().replace("邮箱:", "邮箱: editor@example.com")
    file.write_text(edited)
    move_house(ibbot, "editor", "苏州")
    assert set_aside(ibbot, "editor") == [edited.encode()]
    ibbot.command("import-prefs", *ibbot.folder.glob("user_prefs/set-aside/editor.*"))
    file_saying(ibbot, "editor", "editor@example.com")


def test_a_file_imported_in_place_is_written_anew_and_what_the_import_left_out_is_set_aside(ibbot):
    move_house(ibbot, "keeper", "南京")
    file = file_of(ibbot, "keeper")
    edited = file.read_text().replace("地址: 南京", "地址: 无锡\n<!-- 春天搬的 -->")
    file.write_text(edited)
    ibbot.command("import-prefs", file)
    assert eventually(lambda: set_aside(ibbot, "keeper")) == [edited.encode()]
    assert "春天" not in file_saying(ibbot, "keeper", "地址: 无锡")


@pytest.mark.parametrize("user_id", ["../outside", "..", ".position", "a/b\n## 元数据", "长" * 128])
def test_an_odd_user_id_gets_a_file_inside_the_folder(ibbot, user_id):
    move_house(ibbot, user_id, "武汉")
    assert parse(file_of(ibbot, user_id).read_text(), "").user_id == user_id
    assert file_of(ibbot, user_id).resolve().parent == (ibbot.folder / "user_prefs").resolve()


@given(user_ids, user_ids)
@example("a/b", "a%2Fb")
@example("长" * 128, "长" * 127)
def test_each_user_id_has_a_plain_file_name_of_its_own(one, other):
    name = file_name(one)
    assert not set(name) & set("/\\\0\n")
    assert not name.startswith((".", "-"))
    assert len(name.encode()) < 230
    assert (name == file_name(other)) == (one == other)
