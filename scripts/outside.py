"""The outside world, as the settings describe it. `serve` uses these, and `doctor` tries them."""

from pathlib import Path
from typing import TYPE_CHECKING

from handlers.outside.mail import Mailer
from handlers.outside.shell import Sandbox, Shell
from handlers.outside.web import Web
from scripts.problems import Problem
from scripts.settings import Settings

if TYPE_CHECKING:
    from handlers.model.client import OpenAIModel


def model(settings: Settings) -> "OpenAIModel":
    from handlers.model.client import OpenAIModel

    assert settings.ibbot_model
    return OpenAIModel(
        settings.ibbot_model, settings.openai_base_url, settings.openai_api_key, settings.ibbot_model_timeout
    )


def shell(settings: Settings) -> Shell | None:
    if settings.ibbot_shell == "sandbox":
        return Sandbox([settings.ibbot_data_dir, settings.task_dir, settings.user_prefs_dir, Path(".env").resolve()])
    return Shell() if settings.ibbot_shell == "unconfined" else None


def web(settings: Settings) -> Web | None:
    return Web(settings.ibbot_http_allow) if settings.ibbot_http_allow else None


def mailer(settings: Settings) -> Mailer | None:
    if not settings.ibbot_smtp_url:
        return None
    if not settings.ibbot_mail_from:
        raise Problem("IBBOT_SMTP_URL needs IBBOT_MAIL_FROM, the address that mail is sent from")
    return Mailer(settings.ibbot_smtp_url, settings.ibbot_mail_from)
