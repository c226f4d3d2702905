"""Functions that a library runs again and again: for each web request, message, job or item."""

from collections.abc import Iterable

import libcst as cst

from promptlint.languages.python.classes import origins
from promptlint.languages.python.frames import Class, Context, Site, line_location
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.sites import last_name
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import Location

_VERBS = ("get", "post", "put", "patch", "delete")
_ROUTES = (*_VERBS, "route", "api_route", "websocket", "add_api_route", "add_url_rule", "add_route")
_WEB = ("fastapi", "flask", "quart", "starlette", "sanic", "litestar", "bottle", "ninja", "chalice", "robyn", "falcon")

# By package, the decorators and calls that take a handler.
_REGISTERING: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_WEB, (*_ROUTES, "Route", "WebSocketRoute")),
    "aiohttp": (*_ROUTES, "add_get", "add_post"),
    "django": (
        "path",
        "re_path",
        "csrf_exempt",
        "require_POST",
        "require_GET",
        "require_http_methods",
        "login_required",
    ),
    "rest_framework": ("api_view", "action"),
    "azure": ("route", "queue_trigger", "blob_trigger"),
    "functions_framework": ("http", "cloud_event"),
    "modal": ("web_endpoint", "fastapi_endpoint"),
    "bedrock_agentcore": ("entrypoint",),
    **dict.fromkeys(("socketio", "flask_socketio"), ("on", "event")),
    "celery": ("task", "shared_task"),
    "dramatiq": ("actor",),
    "chainlit": ("on_message",),
    "gradio": ("Interface", "ChatInterface", "click", "submit", "change", "then"),
    "discord": ("command", "hybrid_command", "slash_command"),
    "slack_bolt": ("message", "event", "command", "action"),
    "telegram": ("MessageHandler", "CommandHandler"),
    "telebot": ("message_handler",),
    "aiogram": ("message", "message_handler"),
    **dict.fromkeys(("mcp", "fastmcp"), ("tool", "call_tool")),
}
_REGISTERING_NAMES = {name for names in _REGISTERING.values() for name in names}
# By package, the methods that it calls on a subclass of one of its classes.
_OVERRIDDEN: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("django", "tornado", "flask", "flask_restful", "flask_restx", "starlette"), _VERBS),
    "rest_framework": (*_VERBS, "create", "update"),
    "channels": ("receive", "receive_json"),
    "http": ("do_GET", "do_POST"),
    "discord": ("on_message",),
}
# `map(f, items)`, and the methods of that kind on pools, executors and data frames.
_MAPPING = frozenset(
    {"map", "imap", "imap_unordered", "map_async", "starmap", "starmap_async", "thread_map", "process_map"}
    | {"apply", "progress_apply", "applymap", "map_elements"}
)


def handler_mark(function: Statement, root: Context) -> Location | None:
    """The decorator or base class that makes the function a handler."""
    for decorator in function.decorators:
        name = decorator.code.partition("(")[0].rpartition(".")[2].removeprefix("@")
        if name in _REGISTERING_NAMES and isinstance(node := node_of(decorator), cst.Expr):
            # discord.py tells its events apart by the function's name, and most of them come once.
            is_message = function.name == "on_message" and name == "event"
            if is_message or registers_handler(Site(root.at(decorator), node.value)):
                return line_location(decorator)
    packages = [package for package, methods in _OVERRIDDEN.items() if function.name in methods]
    if packages and function.scope.keyword == "class" and _packages(origins(Class(function.scope, root))) & {*packages}:
        return line_location(function)
    return None


def registers_handler(site: Site) -> bool:
    node, name = site.node, last_name(site.node)
    if name not in _REGISTERING_NAMES:
        return False
    first = node.args[0].value if isinstance(node, cst.Call) and node.args else None
    if name in _ROUTES and isinstance(first, cst.SimpleString) and first.raw_value.startswith("/"):
        return True
    callee = node.func if isinstance(node, cst.Call) else node
    made_by = origins(site.frame.evaluate(callee)) if isinstance(callee, cst.BaseExpression) else ()
    return any(name in _REGISTERING.get(package, ()) for package in _packages(made_by))


def maps_over_items(site: Site) -> bool:
    return last_name(site.node) in _MAPPING


def _packages(dotted_names: Iterable[str]) -> set[str]:
    return {dotted.partition(".")[0] for dotted in dotted_names}
