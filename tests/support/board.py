"""The board, as its API clients see it."""

from tests.support.programs import eventually

AGENTS = """
[agents.writer]
description = "Writes pages"
soul = "writer.md"
skills = ["aiweb-skill.md"]

[agents.postman]
description = "Sends mail"
skills = ["mail-skill.md"]

[agents.coder]
description = "Writes code"
skills = []

[agents.remote]
external = true
description = "Looks after the servers"
"""
WRITER_OVER_XMPP = """
[xmpp]
jid = "kanban@localhost"
password_env = "XMPP_PASSWORD"
host = "127.0.0.1"
port = {port}
tls = false

[agents.writer]
jid = "writer@localhost"
password_env = "XMPP_PASSWORD"
"""


def set_up(folder, agents=AGENTS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agents.toml").write_text(agents)
    (folder / "writer.md").write_text("你是一位老派的文案。")
    return folder


def verdict(action, comment="", **more):
    return {"action": action, "comment": comment, **more}


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


class BoardClient:
    def __init__(self, server, token=None):
        self.server = server
        self.token = token

    def create(self, title="写个首页", **fields):
        return ok(self.server.post("/api/kanban", {"title": title, **fields}, self.token))["id"]

    def try_update(self, card_id, **fields):
        return self.server.request("PATCH", f"/api/kanban/{card_id}", self.token, json=fields)

    def update(self, card_id, **fields):
        return ok(self.try_update(card_id, **fields))

    def comment(self, card_id, body):
        return ok(self.server.post(f"/api/kanban/{card_id}/comments", {"body": body}, self.token))

    def card(self, card_id):
        return ok(self.server.get(f"/api/kanban/{card_id}", self.token))

    def when(self, card_id, test, seconds=30):
        return eventually(lambda: test(card := self.card(card_id)) and card, seconds)

    def settled(self, card_id):
        """Once no handler has anything left to do on it."""

        def is_pending(notice):
            return notice["state"] != "handled" and notice["type"] != "card.status_changed" and notice["to"] != "remote"

        return self.when(card_id, lambda card: not any(map(is_pending, card["notices"])))


def said(card):
    return [(comment["author"], comment["body"]) for comment in card["comments"]]
