"""Other processes only save time: however they are started, and whatever becomes of them, the result is the same."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest
from discovering import CALL, PERSONA

from promptlint.discover import workers
from promptlint.project import child

pytestmark = pytest.mark.filterwarnings("ignore:This process")
START_METHODS = ["spawn", *(["fork"] if sys.platform == "linux" else [])]

# It has no `__main__` guard. Jobs wait for a child, so that even one which starts slowly gets its share.
SCRIPT = """
import os, sys, time
import promptlint
from promptlint.discover import workers
from promptlint.project import child

print("started")
child.can_fork = workers.can_fork = lambda: sys.argv[1] == "fork"
child.cores = workers.cores = lambda: 1 if sys.argv[1] == "alone" else 3
workers.WORTH_A_FORK = workers.WORTH_AN_INTERPRETER = workers.SAMPLE = 0
done_elsewhere, send, receive = set(), child.Child.send, child.Child.receive

def send_and_wait(self, job, *arguments):
    send(self, job, *arguments)
    self.__dict__.setdefault("answers", []).append(receive(self))
    if self.answers[-1] and job is not workers._ask:
        function = arguments[1 if job is workers._work else 0]
        done_elsewhere.add(getattr(function, "args", [function])[0].__name__)

child.Child.send, child.Child.receive = send_and_wait, lambda self: self.answers.pop(0)
result = promptlint.check(cache=False)
print(len(result.inventory.requests), len(result.inventory.tools), result.inventory, result.findings)
print(*sorted(done_elsewhere), file=sys.stderr)
"""
TOOL = """
@mcp.tool()
def find_{0}(limit: int = 5) -> str:
    '''Finds the orders of shop {0}.

    Returns:
        The orders, one to a line.
    '''
"""


@pytest.mark.parametrize("method", START_METHODS)
def test_a_script_without_a_guard_gets_the_same_result_from_several_processes(scratch, tmp_path, method):
    scratch.write({"llm.py": f"def ask(text):\n    {CALL.format('text')}", "texts.py": f"WORDS = {PERSONA * 90!r}"})
    scratch.write({f"app{n}.py": "from llm import ask\nfrom texts import WORDS\nask(WORDS)" for n in range(6)})
    server = "from fastmcp import FastMCP\nmcp = FastMCP('s')"
    scratch.write({f"server{n}.py": server + TOOL.format(n) for n in range(6)})
    scratch.write(dict.fromkeys(("a.ts", "z.ts"), f"export const SYSTEM_PROMPT = `{PERSONA}`;"))
    scratch.write(dict.fromkeys(("a.yaml", "z.yaml"), f"system_prompt: {PERSONA}"))
    schema = {"type": "object", "properties": {name: {"title": name.title(), "type": "string"} for name in "abcdefgh"}}
    catalog = json.dumps([{"name": "find", "description": "Finds an order.", "input_schema": schema}])
    scratch.write({f"tools{n}.json": catalog for n in range(4)})
    gpt = f"import openai\nopenai.responses.create(model='gpt-5', instructions={PERSONA!r}, input='Good morning.')"
    scratch.write({"gpt.py": gpt})
    # The project's own modules are never imported.
    scratch.write({"pickle.py": "raise SystemExit(9)", "pyproject.toml": ""})
    (script := tmp_path / "script.py").write_text(SCRIPT)
    (temporary := tmp_path / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(temporary), "PYTHONHASHSEED": "1"}
    alone, shared = (
        subprocess.run([sys.executable, script, how], capture_output=True, text=True, env=environment)
        for how in ("alone", method)
    )
    assert alone.stdout.startswith("started\n13 10 ") and not alone.stderr.strip()
    assert "fixes=(Fix(" in alone.stdout and shared.stdout == alone.stdout, shared.stderr
    assert shared.stderr.split() == [
        "_count_with_tiktoken",
        "_look_up",
        "_plan",
        "_weigh",
        "find_mentions",
        "read_file",
        "scan",
    ]
    assert not list(temporary.iterdir())


def square(parent, _key, number):
    if os.getpid() != parent:
        os._exit(1)
    time.sleep(0.01)
    return number**2


@pytest.mark.parametrize("method", [*START_METHODS, "no interpreter"])
def test_the_share_of_a_process_that_is_lost_is_still_done(monkeypatch, method):
    for module in (child, workers):
        monkeypatch.setattr(module, "can_fork", lambda: method == "fork")
    monkeypatch.setattr(workers, "cores", lambda: 2)
    for name in ("WORTH_A_FORK", "WORTH_AN_INTERPRETER", "SAMPLE"):
        monkeypatch.setattr(workers, name, 0)
    if method == "no interpreter":
        monkeypatch.setattr(sys, "executable", "application")
    inputs = {str(number): number for number in range(20)}
    with closing(workers.Workers(os.getpid(), len(inputs))) as pool:
        for _ in range(2):
            assert pool.run(square, inputs) == {key: number**2 for key, number in inputs.items()}
