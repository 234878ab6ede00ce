"""The `ibbot` command. A subcommand's module is imported only when it runs, so that `--help` is quick."""

import argparse
import gc
import os
import signal
import sys
from importlib import import_module
from io import TextIOWrapper

from scripts.problems import Problem

ROLES = ("user", "member", "service", "agent", "auditor", "admin")
_MODULES = {"import": "import_", "import-prefs": "import_prefs"}


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="ibbot",
        description="A self-hosted backend for a personal AI assistant. Start with `ibbot serve`.",
        epilog="Settings come from the environment, then from .env in the current folder.",
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    serve = command("serve", "Run the API and the workers")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    serve.add_argument("--port", type=port, default=8000, help="0 takes any free one (default: %(default)s)")

    ask = command("ask", "Ask the running server for something, and wait for the result")
    ask.add_argument("text", nargs="+", help="the request, in plain language")
    ask.add_argument("--user", help="the user id (default: me, or a user's own for their token)")
    ask.add_argument(
        "--session", default="terminal", help="a request can build on earlier ones in it (default: %(default)s)"
    )
    ask.add_argument("--url", help="the server (default: the one that uses the data folder)")
    ask.add_argument("--token", help="default: the data folder's admin.token")

    chat = command("chat", "Log in or register, and be interviewed for your memoir")
    chat.add_argument("--url", help="the server (default: the one that uses the data folder)")
    chat.add_argument("--token", help="in place of logging in")

    token = command("token", "Print a new API token, or revoke all of a name's tokens")
    token.add_argument("name", help="who holds it; for the roles user and member, their user id")
    action = token.add_mutually_exclusive_group(required=True)
    action.add_argument("--role", choices=ROLES, type=str.lower, help="what a new token may do")
    action.add_argument("--revoke", action="store_true", help="end all of this name's tokens, at once")

    grant = command("grant", "Change a registered account's role")
    grant.add_argument("phone", help="the number that it registered with")
    grant.add_argument("role", choices=ROLES, type=str.lower, help="its new role")

    passwd = command("passwd", "Reset a registered account's password, and log it out everywhere")
    passwd.add_argument("phone", help="the number that it registered with; the password is asked for, or piped in")

    command("doctor", "Try the database, skills, model, mail, XMPP and sandbox, and say how to mend each")
    command("skills", "List each skill found: usable, or why not")

    rebuild = command("rebuild", "Rebuild views from the log; the server may keep running")
    rebuild.add_argument("views", nargs="*", metavar="VIEW", help="default: all")
    rebuild.add_argument("--check", action="store_true", help="only compare, and exit 1 on a difference")

    import_prefs = command("import-prefs", "Add Markdown preference files to what is known of their users")
    import_prefs.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder of .md files")

    history = command("history", "Show a task's, card's or any other stream's events")
    history.add_argument("id")
    history.add_argument("--json", action="store_true", help="whole, and as the audit routes give them")
    shown = history.add_mutually_exclusive_group()
    shown.add_argument("--at", metavar="TIME", help="its state at that moment instead; UTC unless a zone is given")
    shown.add_argument("--trace", action="store_true", help="everything in the same chain of causes")

    command("replay", "Run a task again from its recorded answers, calling nothing").add_argument("id")
    verify = command("verify", "Check the hash chain, and print its head")
    verify.add_argument("--head", metavar="HASH", help="a head noted earlier, which must still be in the chain")

    erase = command("erase", "Erase a person, or a task or card, for good")
    erased = erase.add_mutually_exclusive_group(required=True)
    erased.add_argument("--user", metavar="ID")
    erased.add_argument("--phone", help="the user who registered with this number")
    erased.add_argument("--stream", metavar="ID")
    erase.add_argument("--yes", action="store_true", help="without this, only show what would go")

    command("export", "Write the log and the task files to one file; the server may keep running").add_argument("file")
    restore = command("import", "Read an export into an empty database of either kind")
    restore.add_argument("file")
    restore.add_argument("--unfinished", choices=("resume", "cancel"), help="what to do with work that had not ended")
    return root


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError("a port is from 0 to 65535")
    return int(text)


def main() -> None:
    arguments = parser().parse_args(sys.argv[1:] or ["--help"])
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale without Chinese must not stop a command
    gc.set_threshold(20_000, 20, 20)  # the default collects far too often, while importing and under load
    from domain.errors import Refusal
    from scripts.settings import load_settings

    try:
        module = import_module(f"scripts.commands.{_MODULES.get(arguments.command, arguments.command)}")
        status = module.run(arguments, load_settings())
        print(end="", flush=True)  # here, where a closed pipe can still be caught
        sys.exit(status)
    except BrokenPipeError:  # its reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would complain
        sys.exit(128 + signal.SIGPIPE)
    except (Problem, Refusal, OSError) as problem:
        sys.exit(f"ibbot: {problem}")
    except UnicodeError as error:
        sys.exit(f"ibbot: some input is not UTF-8 text; set the terminal to UTF-8 ({error})")
    except KeyboardInterrupt:
        sys.exit(130)
