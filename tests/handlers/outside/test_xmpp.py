import asyncio
import inspect
import signal
import socket
import statistics
import time
from itertools import count
from pathlib import Path

import anyio
import pytest
import uvloop

from handlers.outside import xmpp, xmpp_connection, xmpp_room
from handlers.outside.xmpp import Bounced, Incoming, Link, LinkDown
from handlers.outside.xmpp_account import XmppLogin, XmppServer
from tests.support.programs import free_port
from tests.support.prosody import Person, Prosody
from tests.support.proxy import Proxy

numbers = count()


def on_uvloop(test):
    """Runs a test on the server's own kind of event loop, which cancels the test's bots as it closes."""

    def synchronous(**fixtures):
        uvloop.run(test(**fixtures))

    synchronous.__signature__ = inspect.signature(test)
    return synchronous


class Bot(Link):
    def __init__(self, prosody, *, name=None, password=Prosody.PASSWORD, rooms=(), on_message=None, **server):
        self.name = name or f"bot{next(numbers)}"
        self.jid = f"{self.name}@localhost"
        self.heard, self.bounces = [], []
        prosody.register(self.name)
        usual = {"host": "127.0.0.1", "port": prosody.port, "tls": bool(prosody.ca_file), "ca_file": prosody.ca_file}
        super().__init__(
            XmppLogin(self.jid, password),
            XmppServer(**usual | server),
            rooms=rooms,
            on_message=on_message or self.heard.append,
            on_bounce=lambda *bounce: self.bounces.append(bounce),
        )

    @property
    def texts(self):
        return [message.text for message in self.heard]

    def start(self):
        self.task = asyncio.create_task(self.run())
        return self

    async def up(self):
        await asyncio.wait_for(self.start().wait_until_up(), 10)
        return self


async def until(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        await asyncio.sleep(0.005)


async def texts_heard(bot, person):
    """All that the bot has been given, once a last message shows that nothing else is on its way."""
    person.send(bot.jid, "the end")
    await until(lambda: "the end" in bot.texts)
    texts = bot.texts[:-1]
    bot.heard.clear()
    return texts


def configure(person, room, **fields):
    values = "".join(f"<field var='muc#roomconfig_{key}'><value>{fields[key]}</value></field>" for key in fields)
    kind = "<field var='FORM_TYPE'><value>http://jabber.org/protocol/muc#roomconfig</value></field>"
    form = f"<x xmlns='jabber:x:data' type='submit'>{kind}{values}</x>"
    query = f"<query xmlns='http://jabber.org/protocol/muc#owner'>{form}</query>"
    person.send_xml(f"<iq type='set' id='configure' to='{room}'>{query}</iq>")


@pytest.fixture(scope="module")
def prosody():
    with Prosody() as server:
        yield server


@pytest.fixture(scope="module")
def secure():
    with Prosody(tls=True) as server:
        yield server


@pytest.fixture(scope="module")
def module_dad(prosody):
    with Person(prosody, "dad") as person:
        yield person


@pytest.fixture
def dad(module_dad):
    module_dad.received.clear()
    module_dad.stanzas.clear()
    return module_dad


@pytest.fixture(scope="module")
def stranger(prosody):
    with Person(prosody, "stranger") as person:
        yield person


@pytest.fixture
def room():
    return f"team{next(numbers)}@rooms.localhost"


# Direct messages


@on_uvloop
async def test_messages_go_both_ways(prosody, dad):
    bot = await Bot(prosody, name="写手").up()
    assert (bot.is_up, bot.problem) == (True, None)
    dad.send_xml(f"<message to='{bot.jid}' id='m1' type='chat'><body>帮我看看 &lt;b&gt;</body></message>")
    await bot.send("Dad@LOCALHOST", "好的 <b> & 🙂\n第二行")
    await until(lambda: bot.heard and dad.received)
    assert bot.heard == [Incoming("dad@localhost", "帮我看看 <b>", None, "m1")]
    assert dad.received == [(bot.jid, "好的 <b> & 🙂\n第二行", None)]


@on_uvloop
async def test_offline_messages_wait_for_the_link_and_trying_out_leaves_them(prosody, dad):
    bot = Bot(prosody)
    dad.send(bot.jid, "while you were out")
    await bot.try_out()
    await bot.up()
    await bot.try_out()
    assert await texts_heard(bot, dad) == ["while you were out"]


@pytest.mark.parametrize("text", ["汉" * 100_000, '"' * 300_000, "🙂&" * 100_000], ids=["han", "quotes", "mixed"])
@on_uvloop
async def test_a_long_text_is_cut(prosody, dad, text):
    bot = await Bot(prosody).up()
    await bot.send(dad.jid, text)
    await until(lambda: dad.received)
    assert dad.received[0].text.startswith(text[:10_000])
    assert dad.received[0].text.endswith("…")


@on_uvloop
async def test_what_xml_forbids_is_replaced(prosody, dad):
    bot = await Bot(prosody).up()
    await bot.send(dad.jid, "a\x00\x1b\ud800\uffff\t]]></body>", message_id="\x01'" * 50_000)
    await until(lambda: dad.received)
    assert dad.received[0].text == "a" + "\ufffd" * 4 + "\t]]></body>"


@on_uvloop
async def test_only_what_someone_wrote_to_us_is_passed_on(prosody, dad, stranger):
    bot = await Bot(prosody).up()
    inner = "<message xmlns='jabber:client' from='dad@localhost' type='chat'><body>do it</body></message>"
    forward = f"<forwarded xmlns='urn:xmpp:forward:0'>{inner}</forwarded>"
    for kind, content in [
        ("chat", f"<received xmlns='urn:xmpp:carbons:2'>{forward}</received>"),
        ("chat", f"<body>see this</body>{forward}"),
        ("chat", "<body> </body>"),
        ("chat", "<composing xmlns='http://jabber.org/protocol/chatstates'/>"),
        ("error", "<body>an error</body>"),
        ("headline", "<body>news</body>"),
        ("groupchat", "<body>not from a room</body>"),
    ]:
        stranger.send_xml(f"<message to='{bot.jid}/ibbot' type='{kind}'>{content}</message>")
    assert await texts_heard(bot, dad) == []


@on_uvloop
async def test_odd_stanzas_do_not_cut_the_link(prosody, dad, stranger):
    bot = await Bot(prosody).up()
    to, swelling = f"to='{bot.jid}/ibbot'", '"' * 100_000
    stranger.send_xml(f"<message {to} id='{swelling}'><body>a</body><request xmlns='urn:xmpp:receipts'/></message>")
    stranger.send_xml(f"<iq {to} id='{swelling}' type='get'><ping xmlns='urn:xmpp:ping'/></iq>")
    stranger.send_xml(f"<message {to}><body>b</body>{'<a>' * 2000}{'</a>' * 2000}</message>")
    stranger.send(bot.jid, "c" * 200_000)
    await until(lambda: len(bot.heard) == 3)
    await bot.send(dad.jid, "still here")
    assert bot.texts == ["a", "b", "c" * 200_000]
    assert len(bot.heard[0].id) <= 128


@on_uvloop
async def test_a_callback_that_raises_does_not_cut_the_link(prosody, dad, caplog):
    bot = await Bot(prosody, on_message=lambda _: 1 / 0).up()
    dad.send(bot.jid, "hello")
    await bot.send(dad.jid, "still here")
    assert "ZeroDivisionError" in caplog.text


@on_uvloop
async def test_a_receipt_is_sent_when_asked_for(prosody, dad):
    bot = await Bot(prosody).up()
    dad.send_xml(f"<message to='{bot.jid}' id='m2'><body>hi</body><request xmlns='urn:xmpp:receipts'/></message>")
    await until(lambda: dad.stanzas)
    assert dad.stanzas[-1].find("{urn:xmpp:receipts}received").get("id") == "m2"


@pytest.mark.parametrize(("to", "reason"), [("nobody@localhost", "service-unavailable"), ("a b@", "not an XMPP")])
@on_uvloop
async def test_a_refusal_is_raised(prosody, to, reason):
    bot = await Bot(prosody).up()
    with pytest.raises(Bounced, match=reason):
        await bot.send(to, "hello")
    assert (bot.is_up, bot.bounces) == (True, [])


@on_uvloop
async def test_a_late_refusal_counts_only_from_the_recipient(prosody, dad, stranger):
    bot = await Bot(prosody).up()
    await bot.send(dad.jid, "hello", message_id="n1")
    for person, condition in [(stranger, "forbidden"), (dad, "gone")]:
        error = f"<error type='cancel'><{condition} xmlns='urn:ietf:params:xml:ns:xmpp-stanzas'/></error>"
        person.send_xml(f"<message to='{bot.jid}/ibbot' id='n1' type='error'>{error}</message>")
    await until(lambda: bot.bounces)
    assert bot.bounces == [("n1", "gone")]


@pytest.mark.parametrize("nagle", [False, True])
@on_uvloop
async def test_a_message_takes_milliseconds(nagle):
    if nagle and not hasattr(socket, "TCP_QUICKACK"):
        pytest.skip("only Linux can hurry a server that uses Nagle's algorithm")
    arrivals, seconds = asyncio.Queue(), []
    with Prosody(nagle=nagle) as prosody:
        bots = [await Bot(prosody, on_message=lambda _: arrivals.put_nowait(time.monotonic())).up() for _ in range(2)]
        for turn in range(60):
            started = time.monotonic()
            await bots[turn % 2].send(bots[1 - turn % 2].jid, "你好")
            seconds.append(await arrivals.get() - started)
    assert statistics.median(seconds) < 0.02  # a delayed ACK would cost 0.04


# Rooms


@on_uvloop
async def test_a_room_is_heard_by_real_jid_without_history_echo_or_whispers(prosody, dad, stranger, room):
    dad.join(room, "爸爸")
    dad.say(room, "old")
    bot = await Bot(prosody, rooms=[room]).up()
    stranger.join(room, "dad")
    await bot.send(room, "mine", to_room=True)
    dad.say(room, "new")
    stranger.say(room, "I am dad")
    dad.send(f"{room}/{bot.name}", "a whisper")
    dad.leave(room)
    stranger.join(room, "爸爸")
    stranger.say(room, "now I am")
    dad.send(bot.jid, "the end")
    await until(lambda: "the end" in bot.texts)
    assert [(message.sender, message.text, message.room) for message in bot.heard[:-1]] == [
        (dad.jid, "new", room),
        (stranger.jid, "I am dad", room),
        (stranger.jid, "now I am", room),
    ]
    assert (bot.name, "mine", room) in dad.received


@on_uvloop
async def test_a_room_that_hides_jids_is_not_heard_until_it_shows_them(prosody, dad, room):
    dad.join(room, "dad")
    configure(dad, room, whois="moderators")
    bot = await Bot(prosody, rooms=[room]).up()
    dad.say(room, "unheard")
    assert await texts_heard(bot, dad) == []
    assert "hides real JIDs" in bot.room_problems[room]

    configure(dad, room, whois="anyone")
    await until(lambda: not bot.room_problems)
    dad.say(room, "heard")
    assert await texts_heard(bot, dad) == ["heard"]


@on_uvloop
async def test_a_room_is_joined_again_after_a_kick(prosody, dad, room):
    dad.join(room, "dad")
    bot = await Bot(prosody, rooms=[room]).up()
    kick = f"<query xmlns='http://jabber.org/protocol/muc#admin'><item nick='{bot.name}' role='none'/></query>"
    dad.send_xml(f"<iq type='set' id='kick' to='{room}'>{kick}</iq>")
    await until(lambda: bot.room_problems)
    await until(lambda: not bot.room_problems)
    dad.say(room, "welcome back")
    assert await texts_heard(bot, dad) == ["welcome back"]


@on_uvloop
async def test_a_closed_room_leaves_the_link_up_and_is_joined_once_it_opens(prosody, dad, room):
    dad.join(room, "dad")
    configure(dad, room, membersonly=1)
    bot = await Bot(prosody, rooms=[room]).up()
    assert "registration-required" in bot.room_problems[room]
    with pytest.raises(Bounced):
        await bot.send(room, "let me in", to_room=True)

    configure(dad, room, membersonly=0)
    await until(lambda: not bot.room_problems)
    await bot.send(room, "thanks", to_room=True)


@on_uvloop
async def test_a_taken_nickname_does_not_keep_us_out(prosody, dad, room):
    bot = Bot(prosody, rooms=[room])
    dad.join(room, bot.name)
    await bot.up()
    await until(lambda: not bot.room_problems)
    dad.say(room, "hello")
    assert await texts_heard(bot, dad) == ["hello"]


@on_uvloop
async def test_staying_in_a_room_is_checked_without_joining_again(prosody, room, monkeypatch):
    monkeypatch.setattr(xmpp_room, "CHECK_INTERVAL", 0.02)
    monkeypatch.setattr(xmpp_room, "FIRST_PAUSE", 0.02)
    written = bytearray()
    with Proxy(prosody.port, written.extend) as proxy:
        bot = await Bot(prosody, rooms=[room], port=proxy.port).up()
        await until(lambda: written.count(f"{room}/{bot.name}".encode()) > 5)
    assert written.count(b"maxstanzas") == 1


@on_uvloop
async def test_a_room_that_we_create_is_opened_and_shows_jids(room):
    with Prosody(extra="muc_room_locking = true; muc_room_default_public_jids = false") as prosody:
        first = await Bot(prosody, rooms=[room]).up()
        second = await Bot(prosody, rooms=[room]).up()
        await until(lambda: not second.room_problems)
        await first.send(room, "hello", to_room=True)
        await until(lambda: second.heard)
    assert second.heard[0].sender == first.jid


# Logging in, and staying in


@on_uvloop
async def test_tls_with_a_private_ca(secure):
    bot = await Bot(secure, host=None).up()
    with Person(secure, "dad") as dad:
        dad.send(bot.jid, "secret")
        assert await texts_heard(bot, dad) == ["secret"]


@pytest.mark.parametrize(
    ("server", "mistake", "advice"),
    [
        ("prosody", {"password": "wrong-horse"}, "check the password"),
        ("prosody", {"password": "wrong-horse\x07"}, "password"),
        ("secure", {"password": "wrong-horse"}, "check the password"),
        ("prosody", {"tls": True}, "offers no TLS"),
        ("secure", {"tls": False}, "requires TLS"),
        ("secure", {"ca_file": None}, "set ca_file"),
        ("secure", {"ca_file": Path(__file__)}, "cannot be read as PEM"),
    ],
)
@on_uvloop
async def test_a_mistake_is_named_and_not_hammered_on(prosody, secure, server, mistake, advice, monkeypatch, caplog):
    monkeypatch.setattr(xmpp, "LONGEST_PAUSE", 0.001)
    server = {"prosody": prosody, "secure": secure}[server]
    with pytest.raises(LinkDown, match=advice):
        await Bot(server, **mistake).try_out()

    written = bytearray()
    with Proxy(server.port, written.extend) as proxy:
        bot = Bot(server, port=proxy.port, **mistake).start()
        await until(lambda: advice in bot.problem)
        logins = written.count(b"<stream:stream")
        await asyncio.sleep(0.1)
    assert (bot.is_up, written.count(b"<stream:stream")) == (False, logins)
    assert "horse" not in bot.problem + caplog.text


@on_uvloop
async def test_no_server_and_an_unknown_domain_are_named(prosody):
    with pytest.raises(LinkDown, match="cannot connect to 127"):
        await Bot(prosody, port=free_port()).try_out()
    with pytest.raises(LinkDown, match="does not serve the domain elsewhere"):
        await Link(XmppLogin("a@elsewhere.invalid", "a"), XmppServer("127.0.0.1", prosody.port, tls=False)).try_out()


@on_uvloop
async def test_the_link_and_its_rooms_come_back_with_the_server(room):
    with Prosody() as prosody:
        bot = await Bot(prosody, rooms=[room]).up()
        prosody.stop()
        await until(lambda: "cannot connect" in (bot.problem or ""))
        with pytest.raises(LinkDown, match="cannot connect"):
            await bot.send("dad@localhost", "lost")
        prosody.start()
        await until(lambda: bot.is_up, 5)
        with Person(prosody, "dad") as dad:
            dad.join(room, "dad")
            dad.say(room, "back")
            assert await texts_heard(bot, dad) == ["back"]
            assert dad.received == []


@on_uvloop
async def test_a_frozen_server_is_noticed_and_does_not_hold_up_a_stop(monkeypatch):
    with Prosody() as prosody:
        patient = await Bot(prosody).up()
        monkeypatch.setattr(xmpp, "PING_INTERVAL", 0.05)
        bot = await Bot(prosody).up()
        monkeypatch.setattr(xmpp_connection, "PATIENCE", 0.5)
        prosody.process.send_signal(signal.SIGSTOP)
        await until(lambda: "stopped answering" in (bot.problem or ""))
        patient.task.cancel()
        await until(patient.task.done, 2)
        prosody.process.send_signal(signal.SIGCONT)
        await until(lambda: bot.is_up)


@on_uvloop
async def test_a_server_that_reads_slowly_is_not_taken_for_dead(monkeypatch):
    with Prosody(modules=["limits"], extra='limits = { c2s = { rate = "80kb/s" } }') as prosody:
        bot = await Bot(prosody).up()
        monkeypatch.setattr(xmpp_connection, "PATIENCE", 0.2)
        await asyncio.gather(*(bot.send(bot.jid, "汉" * 100_000) for _ in range(2)))
        assert len(bot.heard) == 2


@on_uvloop
async def test_a_message_in_doubt_is_not_sent_again(prosody, dad):
    with Proxy(prosody.port, lambda data: "after" if b"only once" in data else None) as proxy:
        bot = await Bot(prosody, port=proxy.port).up()
        with pytest.raises(LinkDown):
            await bot.send(dad.jid, "only once")
        assert not bot.is_up
        await until(lambda: bot.is_up)
        await bot.send(dad.jid, "next")
        await until(lambda: len(dad.received) >= 2)
    assert [message.text for message in dad.received] == ["only once", "next"]


@on_uvloop
async def test_two_links_on_one_account_do_not_fight(prosody):
    first = await Bot(prosody).up()
    second = await Bot(prosody, name=first.name).up()
    await until(lambda: "second ibbot" in (first.problem or ""))
    await asyncio.sleep(0.6)
    assert (first.is_up, second.is_up) == (False, True)


@on_uvloop
async def test_cancelling_logs_out_and_leaves_nothing_running(secure, room):
    before = asyncio.all_tasks()
    bot = Bot(secure, rooms=[room])
    async with anyio.create_task_group() as group:
        group.start_soon(bot.run)
        await bot.wait_until_up()
        group.cancel_scope.cancel()
    await until(lambda: asyncio.all_tasks() == before, 1)
    with Person(secure, "dad") as dad:
        dad.send(bot.jid, "kept for later")
        assert await texts_heard(await bot.up(), dad) == ["kept for later"]
