"""Lets the real frameworks build each tool, and compares it with what promptlint reads from the same source."""

import ast
import importlib
import importlib.util
import json
import os
import sys
from importlib.metadata import distributions
from pathlib import Path
from textwrap import dedent

import pytest
from differential.framework_cases import APART, CASES
from differential.framework_scenarios import SCENARIOS
from msgspec.structs import replace

from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import lint
from promptlint.lint.selection import Selection
from promptlint.model import Text
from promptlint.project.project import Project

TOLERANCE = 0.03
SAMPLES = Path(__file__).parent / "samples"
SOURCE = (SAMPLES / "shop_functions.py").read_text()
IMPORTS = SOURCE[: SOURCE.index("\ndef ")]
FUNCTIONS = {
    node.name: ast.get_source_segment(SOURCE, node)
    for node in ast.parse(SOURCE).body
    if isinstance(node, ast.FunctionDef)
}
# The functions that a framework will not make a tool of. Any other error fails the test.
REFUSED = {
    "anthropic": {"variadic"},
    "autogen": {"annotated_fields", "recursive", "untyped"},
    "fastmcp": {"variadic"},
    "google-genai": {"default_fields", "records", "untyped"},
    "openai-agents": {"mappings", "variadic"},
    "openai-agents-undocumented": {"mappings", "variadic"},
    "strands": {"annotated_fields"},
    "smolagents": FUNCTIONS.keys() - {"no_parameters", "google_style", "cramped", "unions", "literals", "mappings"},
}
PINS = "".join(f"{package.name}=={package.version}\n" for package in distributions())
QUIET = {
    "OTEL_SDK_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_OFFLINE": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def compare(scratch, monkeypatch):
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(SAMPLES)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def compare(source, sent, function="made"):
        scratch.write({"shop_models.py": (SAMPLES / "shop_models.py").read_bytes(), "sample.py": source.encode()})
        scratch.write({"requirements.txt": PINS, ".python-version": "{}.{}".format(*sys.version_info)})
        spec = importlib.util.spec_from_file_location("sample", scratch.path / "sample.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "sample", module)
        spec.loader.exec_module(module)
        names = vars(module)
        name, description, schema = json.loads(json.dumps(sent(names, names.get("made", names.get(function)))))

        result = lint(Project.open(use_cache=False, file_types=LANGUAGES), selection=Selection(select=()))
        [ours] = result.inventory.tools
        assert (ours.name, ours.description.literal, ours.input_schema) == (name, description or "", schema)
        assert not ours.partial
        # Equal JSON may still differ in the order of its keys, and so in its tokens.
        real = replace(ours, description=Text.of(description or "", ours.span), input_schema=schema)
        for model in ("claude-sonnet-4-6", "gpt-5"):
            scale = result.scale.on_model(model)
            assert scale.tool(ours).tokens == pytest.approx(scale.tool(real).tokens, rel=TOLERANCE)

    return compare


def require(module, is_optional=False):
    if os.environ.get("PROMPTLINT_REQUIRE_FRAMEWORKS") and not is_optional:
        importlib.import_module(module)
    else:
        pytest.importorskip(module, exc_type=ImportError)


@pytest.mark.parametrize(
    ("case_name", "function"),
    [(name, function) for name in CASES | APART for function in FUNCTIONS if function not in REFUSED.get(name, ())],
)
def test_function(compare, case_name, function):
    case = (CASES | APART)[case_name]
    require(case.module, is_optional=case_name in APART)
    if function == "records" and "pydantic==2.12." in PINS:
        pytest.xfail("pydantic 2.12, which CrewAI installs, leaves out the docstring of a dataclass")
    if case.usage.startswith("@"):
        definition = f"{case.usage}\n{FUNCTIONS[function]}"
    else:
        definition = f"{FUNCTIONS[function]}\n{case.usage.replace('FUNCTION', function)}"
    compare(f"{IMPORTS}\n{case.setup}\n{definition}\n", case.sent, function)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(compare, name):
    module, sent, source = SCENARIOS[name]
    require(module)
    compare(dedent(source), sent)
