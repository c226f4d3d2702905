"""The model is traced through callers, constructors, factories and settings, across files."""

import pytest
from discovering import PERSONA, request_of

from promptlint.discover.run import discover
from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project

SEND = f"client.messages.create(model={{}}, messages=[], system={PERSONA!r})"
RUN = f"def run(model):\n    {SEND.format('model')}\n"
BOT = f"class Bot:\n    def __init__(self, model): self.model = model\n    def ask(self): {SEND.format('self.model')}\n"


@pytest.mark.parametrize(
    "main",
    [
        "from lib import run\nrun('claude-x')",
        "from lib import run as go\ngo(model='claude-x')",
        "import lib, functools\nfunctools.partial(lib.run, model='claude-x')",
        "from lib import run\ndef outer(name='claude-x'): run(name)",
        "from lib import run\ndef outer(name='other'): run(name)\nouter('claude-x')",
        "import os\nfrom lib import run\nrun(os.environ.get('MODEL', 'claude-x'))",
        "import os\nfrom lib import run\nif os.getenv('TIER', 'low') == 'low':\n    m = 'claude-x'\n"
        "else:\n    m = 'other'\nrun(m)",
        "import argparse\nfrom lib import run\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('-m', '--chat-model', default='claude-x')\nrun(parser.parse_args().chat_model)",
        "import click\nfrom lib import run\n@click.option('--model', default='claude-x')\ndef main(model): run(model)",
        "import typer\nfrom lib import run\ndef main(model=typer.Option('claude-x', '--model')): run(model)",
        "from lib import run\nclass Inner(BaseSettings):\n    model: str = Field(default='claude-x')\n"
        "class Settings(BaseSettings):\n    llm: Inner = Field(default_factory=Inner)\n_one = None\n"
        "def settings():\n    global _one\n    if _one is None:\n        _one = Settings()\n    return _one\n"
        "run(settings().llm.model)",
        "import yaml\nfrom lib import run\ndef start(config): run(config['llm']['name'])\n"
        "start(yaml.safe_load(open('settings.yaml')))",
    ],
)
def test_a_parameter_is_what_the_callers_pass(scratch, main):
    files = {"lib.py": RUN, "main.py": main, "settings.yaml": "llm:\n  name: claude-x\n"}
    assert request_of(scratch, files).model == "claude-x"


@pytest.mark.parametrize(
    "main",
    [
        "from lib import Bot\nBot('claude-x')",
        "from lib import Bot\nclass Mine(Bot):\n    def __init__(self): super().__init__('claude-x')\nMine()",
        "from lib import Bot\nclass App:\n    def __init__(self, m): self.m = m\n    def go(self): Bot(self.m)\n"
        "App(m='claude-x')",
    ],
)
def test_an_attribute_is_what_the_constructor_is_given(scratch, main):
    assert request_of(scratch, {"lib.py": BOT, "main.py": main}).model == "claude-x"


@pytest.mark.parametrize(
    "main",
    [
        "from lib import run\nrun('claude-x')\nrun('claude-y')",
        "from elsewhere import run\nrun('claude-x')",
        "from lib import run\ndef again(m): again(m); run(m)",
    ],
)
def test_no_model_is_named_unless_one_is_the_default(scratch, main):
    assert request_of(scratch, {"lib.py": RUN, "main.py": main}).model is None


def test_a_new_caller_is_seen_through_the_cache(scratch):
    def model():
        project = Project.open(file_types=LANGUAGES)
        (request,) = discover(project).requests
        project.cache.save()
        return request.model

    scratch.write({"lib.py": RUN, "main.py": "print(1)"})
    assert model() is None
    scratch.write({"main.py": "from lib import run\nrun('claude-x')"})
    assert model() == "claude-x"
    scratch.write({"main.py": "print(1)", "other.py": "from lib import run\nrun('claude-y')"})
    assert model() == "claude-y"


@pytest.mark.parametrize(
    ("default", "calls", "model", "others"),
    [
        ("", "start('mock')\nstart(input())", None, ()),
        ("", "start('claude-x')\nstart(input())", "claude-x", ()),
        ("", "start('mistral')", "mistral", ()),
        (" or 'claude-x'", "start('mock')\nstart('claude-y')\nstart(None)", "claude-x", ("claude-y",)),
    ],
)
def test_a_word_for_a_mode_is_no_model(scratch, default, calls, model, others):
    lib = f"def run(model):\n    {SEND.format('model' + default)}\n"
    main = (
        f"from lib import run\ndef start(name):\n    if name.upper() in MODES:\n        return\n    run(name)\n{calls}"
    )
    request = request_of(scratch, {"lib.py": lib, "main.py": main})
    assert (request.model, request.other_models) == (model, others)


@pytest.mark.parametrize(
    ("body", "others"),
    [
        ("run(name)", ("claude-y", "local/fake-1")),
        ("if name == 'local/fake-1':\n        return\n    run(name)", ("claude-y",)),
        ("if name in ('local/fake-1', ''):\n        name = 'claude-z'\n    run(name)", ("claude-y", "claude-z")),
        ("if name.startswith('local/'):\n        run(name[6:])", ("fake-1",)),
        ("if name.startswith('local/'):\n        pass\n    else:\n        run(name)", ("claude-y",)),
        ("if name == 'local/fake-1':\n        print(name)\n    run(name)", ("claude-y", "local/fake-1")),
    ],
)
def test_a_name_that_a_test_turns_away_does_not_reach_the_call(scratch, body, others):
    lib = f"def run(model):\n    {SEND.format('model or DEFAULT')}\nDEFAULT = 'claude-x'\n"
    main = f"from lib import run\ndef start(name):\n    {body}\nstart('local/fake-1')\nstart('claude-y')\nrun(None)"
    request = request_of(scratch, {"lib.py": lib, "main.py": main})
    assert (request.model, request.other_models) == ("claude-x", others)
