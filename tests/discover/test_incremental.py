"""Whatever happened to the files or the cache, every kind of run finds the same."""

import shutil

from discovering import CALL, PERSONA
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from promptlint.discover.run import discover
from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project

WORDS = f"{PERSONA} Keep to one line."
VERSIONS = {
    "texts.py": [
        f"WORDS = {WORDS!r}",
        f"\n\nWORDS = {WORDS.upper()!r}",
        "WORDS = open('words.md').read()",
        "WORDS = (",
    ],
    "texts/__init__.py": [f"WORDS = {WORDS.lower()!r}"],
    "words.md": [WORDS, WORDS * 2],
    "llm.py": [f"def ask(text):\n    {CALL.format('text')}", f"\ndef ask(x):\n    {CALL.format('x.opening_words')}"],
    "app.py": [
        f"from texts import WORDS\n{CALL.format('WORDS')}",
        "from texts import WORDS\nm = HumanMessage(WORDS)  # a prompt",
        "from llm import ask\nfrom texts import WORDS\nask(WORDS)",
        f"import ignored\n{CALL.format('ignored.WORDS')}",
    ],
    "ignored.py": [f"WORDS = {WORDS!r}", "WORDS = 'Be brief, always.'"],
    "bot.yaml": [f"opening_words: {WORDS}", "charter: Sort the letters, please."],
    "promptlint.toml": ["", "exclude = ['ignored.py']", "[discovery]\nprompt-keys = ['charter']"],
}
names = st.sampled_from(sorted(VERSIONS))
steps = st.one_of(
    names.flatmap(lambda name: st.tuples(st.just("write"), st.just(name), st.sampled_from(VERSIONS[name]))),
    st.tuples(st.just("delete"), names, st.none()),
    st.tuples(st.just("rename"), names, st.sampled_from(["other.py", "texts.py"])),
    st.tuples(st.just("corrupt"), st.none(), st.none()),
)


def run(*paths, use_cache=True):
    project = Project.open(paths, use_cache=use_cache, file_types=LANGUAGES)
    inventory = discover(project)
    project.cache.save()
    return inventory


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(steps, min_size=3, max_size=8))
def test_cold_warm_and_single_file_runs_agree(scratch, changes):
    shutil.rmtree(scratch.path / "texts", ignore_errors=True)
    for file in scratch.path.iterdir():
        file.unlink()
    scratch.write({name: versions[0] for name, versions in VERSIONS.items() if "/" not in name})
    scratch.write({"pyproject.toml": "", "named.py": ""})
    run()
    for action, name, argument in changes:
        if action == "write":
            scratch.write({name: argument.encode()})
        elif action == "corrupt":
            for file in (scratch.path.parent / "cache").rglob("facts"):
                file.write_bytes(file.read_bytes()[:-9] + b"garbled!!")
        elif action == "delete":
            (scratch.path / name).unlink(missing_ok=True)
        elif name.endswith(".py") and (scratch.path / name).exists():
            (scratch.path / name).replace(scratch.path / argument)
        assert run() == run(use_cache=False) == run("named.py")
