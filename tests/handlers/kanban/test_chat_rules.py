import pytest

from domain.session import AgentSession
from handlers.kanban.chat_rules import cards_meant

LAST_CARD = "t_1a2b3c4d"


def meant_by(text):
    return cards_meant(AgentSession(id="session_1", owner="agent:writer", card=LAST_CARD, waiting=(text,)))


@pytest.mark.parametrize("text", ["再做一遍", "请重做。", "不太好，重新做一次吧", "@writer再做一遍", "do it again"])
def test_a_bare_again_means_the_last_card(text):
    assert meant_by(text) == [LAST_CARD]


@pytest.mark.parametrize("text", ["再做一个网站", "重做花店的首页", "把周报再做一遍", "明天再做"])
def test_again_with_another_subject_does_not(text):
    assert meant_by(text) == []
