"""The web application."""

from litestar import Litestar
from litestar.config.cors import CORSConfig
from litestar.datastructures import State

from api import (
    audit,
    auth,
    book,
    chapters,
    console_files,
    conversations,
    events,
    files,
    kanban,
    preferences,
    status,
    tasks,
)
from api.description import describe, openapi_config
from api.direct import direct
from api.errors import error_response
from api.guard import guard
from api.interview_socket import interview
from api.request import ApiRequest
from api.services import Services
from api.shedding import Shedding


def create_app(services: Services) -> Litestar:
    origins = list(services.options.cors_origins)
    cors = CORSConfig(allow_origins=origins, expose_headers=["Retry-After", "X-Total-Count"])
    routes = [
        route
        for module in (tasks, preferences, status, auth, files, events, kanban, conversations, chapters, book, audit)
        for route in module.ROUTES
    ]
    app = Litestar(
        [*(describe(direct(route)) for route in routes), interview, *console_files.ROUTES],
        state=State({"services": services}),
        request_class=ApiRequest,
        guards=[guard],
        exception_handlers={Exception: error_response},
        cors_config=cors if origins else None,
        logging_config=None,
        openapi_config=openapi_config(status.VERSION),
    )
    app.asgi_handler = Shedding(app.asgi_handler, services.log, cors)
    return app
