"""The defaults of a program's own options, as argparse, click and typer declare them."""

import os

from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.languages.python.expressions import calls_to
from promptlint.languages.python.frames import Context
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.values.types import ABSENT, Call, Const, Value, choice, constant, is_none


def parsed_default(parsed: Call, name: str, context: Context) -> Value:
    """For `parser.parse_args().name`. `ABSENT` if no option of that file gives it one."""
    outline = outline_of(context.evaluator.files, parsed.location.source.path)
    statements = map(outline.statement_at, outline.mentions("add_argument", 0, len(outline.code)))
    spellings = (name, name.replace("_", "-"))
    return choice(
        default
        for statement in statements
        if statement and any(spelling in statement.text for spelling in spellings)
        for call, _ in calls_to("add_argument", statement, context)
        if (default := _default_of(call, name)) is not ABSENT
    )


def decorated_default(function: Statement, name: str, context: Context) -> Value:
    """For a parameter that `@click.option("--name", default=…)` or `@hydra.main(…)` fills."""
    for decorator in function.decorators:
        if "config_name" in decorator.code:
            return choice(_hydra_config(call, context) for call, _ in calls_to("main", decorator, context))
    return choice(
        default
        for decorator in function.decorators
        if "option(" in decorator.code
        for call, _ in calls_to("option", decorator, context)
        if (default := _default_of(call, name)) is not ABSENT
    )


def _hydra_config(main: Call, context: Context) -> Value:
    """Its main file. The groups that its `defaults` list names are not merged in."""
    files, name = context.evaluator.files, constant(main.argument("config_name", 1)) or ""
    path = os.path.join(constant(main.argument("config_path", 0)) or "", name.removesuffix(".yaml") + ".yaml")
    found = files.find(path, main.location.source.path)
    try:
        return read_document(files.source(found), files.project.cache)[0] if found else ABSENT
    except (UnreadableError, IndexError):
        return ABSENT


def _default_of(option: Call, name: str) -> Value:
    flags = [constant(option.argument("dest"))] if "dest" in option.keywords.entries else []
    flags = flags or [constant(argument.value()) for argument in option.arguments]
    if name not in [flag.lstrip("-").replace("-", "_") for flag in flags if flag]:
        return ABSENT
    default = option.argument("default")
    if default is ABSENT and constant(option.argument("action")) == "store_true":
        return Const(False)
    return ABSENT if is_none(default) else default
