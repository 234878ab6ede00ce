"""The `ibbot` command. A subcommand's module is imported only when it runs, so that `--help` is quick."""

import argparse
import sys
from importlib import import_module

from scripts.problems import Problem

ROLES = ("user", "member", "service", "agent", "auditor", "admin")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="ibbot", description="A self-hosted backend for a personal AI assistant.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    serve = command("serve", "Run the API and the workers")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    ask = command("ask", "Ask the running server for something, and wait for the result")
    ask.add_argument("text", nargs="+", help="the request, in plain language")
    ask.add_argument("--user", help="the user id (default: me)")
    ask.add_argument("--session", help="a session id: a later request in it can change this one's result")
    ask.add_argument("--url", help="the server (default: the one that uses the data folder)")
    ask.add_argument("--token", help="default: the data folder's admin.token")

    token = command("token", "Print a new API token, or revoke all of a name's tokens")
    token.add_argument("name")
    action = token.add_mutually_exclusive_group(required=True)
    action.add_argument("--role", choices=ROLES)
    action.add_argument("--revoke", action="store_true")

    grant = command("grant", "Change a registered account's role")
    grant.add_argument("phone")
    grant.add_argument("role", choices=ROLES)

    command("passwd", "Reset a registered account's password, and log it out everywhere").add_argument("phone")
    command("skills", "List each skill found: usable, or why not")

    rebuild = command("rebuild", "Rebuild views from the log; the server may keep running")
    rebuild.add_argument("views", nargs="*", metavar="VIEW", help="default: all")
    rebuild.add_argument("--check", action="store_true", help="only compare, and exit 1 on a difference")

    command("import-prefs", "Read preference files").add_argument("paths", nargs="+", metavar="PATH")
    return root


def main() -> None:
    arguments = parser().parse_args()
    from domain.errors import Refusal
    from scripts.settings import load_settings

    try:
        module = import_module(f"scripts.commands.{arguments.command.replace('-', '_')}")
        sys.exit(module.run(arguments, load_settings()))
    except (Problem, Refusal, OSError) as problem:
        sys.exit(f"ibbot: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
