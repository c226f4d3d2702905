"""Each caller that gives one of the project's wrappers its own prompt is a request, and the wrapper is not."""

import os
from textwrap import dedent

import pytest
from discovering import PERSONA, inventory_of, shown

TASK = "List every part of the bicycle that the customer names, one to a line, and write nothing else: "
PROVIDERS = """
from abc import ABC, abstractmethod
import anthropic, openai

class Provider(ABC):
    @abstractmethod
    def ask(self, prompt, system=None): ...

    def ask_briefly(self, prompt, **more):
        return self.ask(prompt + " Be brief.", **more)

class Claude(Provider):
    def __init__(self, model="claude-x"):
        self.model = model

    def ask(self, prompt, system=None):
        arguments = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        if system:
            arguments["system"] = system
        return anthropic.Anthropic().messages.create(**arguments)

class Gpt(Provider):
    def ask(self, prompt, system=None):
        messages = [{"role": "system", "content": system}] if system else []
        messages.append({"role": "user", "content": prompt})
        return openai.OpenAI().chat.completions.create(model="gpt-x", messages=messages)

REGISTRY = {}

def register(name, provider):
    REGISTRY[name] = provider

def set_up():
    register("claude", Claude)
    register("gpt", Gpt)

def provider(name):
    return REGISTRY[name]()
"""


def requests_in(scratch, main, **files):
    requests = inventory_of(scratch, {"main.py": dedent(main), **files}).requests
    return [request for request in requests if os.path.basename(request.span.path) == "main.py"]


def words_of(request):
    return "|".join(map(shown, (*request.system, *(block for message in request.messages for block in message.blocks))))


@pytest.mark.parametrize(
    ("receiver", "model"),
    [
        ("Claude('claude-y')", "claude-y"),
        ("Gpt()", "gpt-x"),
        ("provider(os.getenv('PROVIDER', 'gpt'))", "gpt-x"),
        ("provider('claude')", "claude-x"),
        ("provider(input())", None),
    ],
)
@pytest.mark.parametrize("annotation", ["", ": Provider"])
def test_a_user_prompt_through_a_base_class_and_a_factory(scratch, receiver, model, annotation):
    main = f"""
        import os
        from llm import Claude, Gpt, Provider, provider
        class Parts:
            def __init__(self, llm{annotation}):
                self.llm = llm
            def find(self, note):
                return self.llm.ask_briefly(f"{TASK}{{note}}")
        Parts({receiver})
    """
    (request,) = requests_in(scratch, main, **{"llm.py": PROVIDERS})
    assert (words_of(request), request.model) == (f"{TASK}? Be brief.", model)
    assert os.path.basename(request.sent_at.path) == "llm.py"


def test_a_method_of_that_name_on_a_librarys_object_is_no_request(scratch):
    main = f"""
        import questionary, llm
        questionary.Form().ask({PERSONA!r})
        def greet(form: questionary.Form):
            form.ask({PERSONA!r})
    """
    assert requests_in(scratch, main, **{"llm.py": PROVIDERS}) == []


@pytest.mark.parametrize(
    "copied",
    [
        "[{**message} for message in messages]",
        "list(messages) + []",
        "tidy(messages)",
        "copy.deepcopy(messages)[:]",
    ],
)
def test_a_helper_may_copy_the_list(scratch, copied):
    backend = dedent(f"""
        import copy, openai
        def tidy(messages):
            kept = []
            for message in messages:
                if message["role"] == "tool":
                    continue
                kept.append({{"role": message["role"], "content": message["content"]}})
            return kept
        def send(messages):
            return openai.OpenAI().chat.completions.create(model="gpt-x", messages={copied})
    """)
    main = f"""
        from backend import send
        def answer(shop, history):
            send([{{"role": "system", "content": f"{{shop}}. {PERSONA}"}}, *history])
    """
    (request,) = requests_in(scratch, main, **{"backend.py": backend})
    assert words_of(request) == f"?. {PERSONA}|?"


def test_a_prompt_may_travel_in_an_object(scratch):
    backend = dedent("""
        import dataclasses, anthropic
        @dataclasses.dataclass
        class Job:
            prompt: str
            system: str = ""
        def one(job: Job):
            messages = [{"role": "user", "content": job.prompt}]
            anthropic.Anthropic().messages.create(model="claude-x", system=job.system, messages=messages)
        def batch(jobs):
            return [one(job) for job in jobs]
    """)
    main = f"""
        from backend import Job, batch
        def run(notes):
            jobs = []
            for note in notes:
                jobs.append(Job({TASK!r} + note, system={PERSONA!r}))
            batch(jobs)
    """
    (request,) = requests_in(scratch, main, **{"backend.py": backend})
    assert words_of(request).replace("?", "") == f"{PERSONA}|{TASK}"


def test_an_input_to_a_functions_own_prompt_is_no_request(scratch):
    main = f"""
        from llm import Gpt
        def parts(note):
            return Gpt().ask(f"{TASK}{{note}}", system={PERSONA!r})
        parts("The chain slips and the saddle is loose.")
        parts("My front wheel wobbles.")
    """
    assert [request.name for request in requests_in(scratch, main, **{"llm.py": PROVIDERS})] == ["parts"]


def test_a_constructors_text_and_a_methods_prompt_are_one_request(scratch):
    bot = dedent("""
        import anthropic
        class Bot:
            def __init__(self, system):
                self.system = system
            def ask(self, prompt):
                messages = [{"role": "user", "content": prompt}]
                anthropic.Anthropic().messages.create(model="claude-x", system=self.system, messages=messages)
    """)
    main = f"""
        from bot import Bot
        bot = Bot({PERSONA!r})
        bot.ask({TASK!r} + input())
    """
    assert [words_of(request) for request in requests_in(scratch, main, **{"bot.py": bot})] == [f"{PERSONA}|{TASK}?"]


@pytest.mark.parametrize("call", ["from helpers import *\nask_model", "import helpers as h\nh.ask_model"])
def test_a_wrapper_may_be_imported_in_any_way(scratch, call):
    helpers = "from llm import Gpt\ndef ask_model(prompt):\n    return Gpt().ask(prompt)"
    (request,) = requests_in(scratch, f"{call}({TASK!r})", **{"llm.py": PROVIDERS, "helpers.py": helpers})
    assert words_of(request) == TASK


@pytest.mark.parametrize(
    ("name", "api", "framework"),
    [("'claude'", "anthropic", "anthropic"), ("'gpt'", "openai-chat", "openai"), ("input()", None, None)],
)
def test_a_request_has_an_api_only_if_its_adapter_is_known(scratch, name, api, framework):
    main = f"from llm import provider\nprovider({name}).ask(input(), system={PERSONA!r})"
    (request,) = requests_in(scratch, main, **{"llm.py": PROVIDERS})
    assert (request.api, request.framework) == (api, framework)
