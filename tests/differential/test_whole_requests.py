"""Runs a small agent on each real framework, and compares the first request that it sends with promptlint's count."""

import importlib.util
import json
import os
import re
import sys
from importlib.metadata import distributions

import pytest
from differential.recorder import requests_sent_by
from differential.whole_programs import CREW_FILES, IMPORTS, MARK, PROGRAMS, SHOP

TOLERANCE = 0.05
PINS = "".join(f"{package.name}=={package.version}\n" for package in distributions())
# CrewAI needs older releases of several packages than the other frameworks do, so it has an interpreter of its own.
CREW_PYTHON = os.environ.get("PROMPTLINT_CREWAI_PYTHON")
FORMAT_KEYS = ("response_format", "text", "output_config", "generationConfig")


def python_for(module):
    if module == "crewai" and CREW_PYTHON:
        return CREW_PYTHON
    try:
        is_installed = importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        is_installed = False
    if not is_installed:
        assert not os.environ.get("PROMPTLINT_REQUIRE_FRAMEWORKS"), f"{module} is not installed"
        pytest.skip(f"{module} is not installed")
    return sys.executable


def format_of(body):
    """The name and the schema of the response format, which `promptlint count` leaves out."""
    value, name = next((body[key] for key in FORMAT_KEYS if key in body), {}), ""
    for key in ("format", "json_schema", "schema", "responseSchema"):
        name = value.get("name", name)
        value = value.get(key, value)
    return name + json.dumps(value, separators=(",", ":")) if "properties" in value else ""


def tokens_in(scratch, name, text, model):
    scratch.write({name: text})
    return scratch.run("count", name, "--model", model, "--output-format", "json").json["counts"][0]["tokens"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_count_is_that_of_the_request_that_arrives(scratch, name):
    python = python_for(name.split()[0])
    source = IMPORTS + PROGRAMS[name]
    python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    files = {"shop.py": SHOP, "main.py": source, "requirements.txt": PINS, ".python-version": python_version}
    scratch.write(files | (CREW_FILES if "@CrewBase" in source else {}))
    line = source[: source.index(MARK)].count("\n") + 1
    requests = scratch.run("report", "--no-compare", "--output-format", "json").json["requests"]
    (ours,) = [request for request in requests if (request["path"], request["line"]) == ("main.py", line)]

    ((path, body),) = requests_sent_by("main.py", python, stop_after=1)

    model = body.get("model") or re.search(r"/models?/([^/:]+)", path)[1]
    assert model.endswith(ours["model"])
    assert not ours["assumed_model"]
    sent = tokens_in(scratch, "body.json", json.dumps(body), model)
    if response_format := format_of(body):
        sent += tokens_in(scratch, "format.txt", response_format, model)
    assert ours["tokens"] == pytest.approx(sent, rel=TOLERANCE)
