"""What the discovery tests share."""

from promptlint.discover.run import discover
from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project

PERSONA = "You are a careful assistant for a bicycle shop. Always answer briefly, and never invent a price."
CALL = 'client.messages.create(model="claude-sonnet-4-6", messages=[], system={})'


def inventory_of(scratch, files, *paths):
    scratch.write(files)
    return discover(Project.open(paths, use_cache=False, file_types=LANGUAGES))


def prompts_of(scratch, files, role="system"):
    """By name, the known text of each prompt."""
    return {prompt.name: prompt.text.literal for prompt in inventory_of(scratch, files).prompts if prompt.role == role}


def request_of(scratch, files):
    (request,) = inventory_of(scratch, files).requests
    return request


def shown(text):
    """The text with `?` for each hole."""
    return "".join(getattr(part, "text", "?") for part in text.parts)


def system_of(request):
    return "|".join(map(shown, request.system))
