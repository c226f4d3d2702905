"""Text that another module adds to a system prompt."""

import pytest
from discovering import prompts_of

NOTE = "Files live in the sandbox of this session, and the server refuses paths outside it. Relative paths start there."
CORE = """
    from dataclasses import dataclass

    @dataclass
    class Spec:
        instructions: str = ""

    def ask(plugins, specs: list[Spec]):
        parts = [plugin.get_instructions() for plugin in plugins] + [spec.instructions for spec in specs]
        client.messages.create(model="claude-sonnet-4-6", system="\\n".join(parts), messages=[])
"""


def texts_with(scratch, statement):
    code = f'NOTE = "{NOTE}"\ndef install(agent, request, messages, system_prompt):\n    {statement}\n'
    return list(prompts_of(scratch, {"middleware.py": code}).values())


@pytest.mark.parametrize(
    "statement",
    [
        'agent.system_prompt += "\\n" + NOTE',
        'request.system_prompt = (request.system_prompt or "") + NOTE',
        'request.system_prompt = f"{request.system_prompt}\\n\\n{NOTE}"',
        "return system_prompt + NOTE",
        'request["system"] += NOTE',
        'if messages[0]["role"] == "system":\n        messages[0]["content"] += NOTE',
        "agent.system_prompt_parts.append(NOTE)",
        "agent.append_system_prompt(NOTE)",
        "agent.set_system_prompt(request.opening + NOTE)",
        "request.append_instructions([NOTE])",
        "return append_to_system_message(request.system_message, NOTE)",
        "return build(system_prompt_additions=NOTE)",
    ],
)
def test_what_is_added_to_a_system_prompt_is_one(scratch, statement):
    assert texts_with(scratch, statement) == [NOTE]


@pytest.mark.parametrize(
    "statement",
    [
        "question = system_prompt + NOTE",
        "return NOTE + system_prompt + request",
        "agent.add_system_message(NOTE)",
        'if messages[0]["role"] == "system":\n        pass\n    messages[-1]["content"] += NOTE',
    ],
)
def test_text_that_only_stands_near_one_is_not(scratch, statement):
    assert texts_with(scratch, statement) == []


@pytest.mark.parametrize(
    "plugin",
    [
        f'class Files:\n    def get_instructions(self):\n        return "{NOTE}"',
        f'from core import Spec\nFILES = Spec(instructions="{NOTE}")',
    ],
)
def test_what_a_plug_in_gives_the_builder_is_found(scratch, plugin):
    assert list(prompts_of(scratch, {"core.py": CORE, "files.py": plugin}).values()) == [NOTE]


def test_the_same_field_of_another_class_is_not(scratch):
    other = f'from core import Spec\nFILES = Parcel(instructions="{NOTE}")'
    assert prompts_of(scratch, {"core.py": CORE, "files.py": other}) == {}


def test_text_that_is_stored_for_a_placeholder_is_found(scratch):
    files = {
        "review.toml": 'system = "You review code. {{ extra_instructions }}"\nuser = "Review this diff for me."',
        "hook.py": f'def localise(settings):\n    settings.extra_instructions = "{NOTE}"',
    }
    assert prompts_of(scratch, files)["extra_instructions"] == NOTE


def test_a_short_addition_is_no_prompt_of_its_own(scratch):
    assert texts_with(scratch, 'system_prompt += "\\n\\nAlways follow the schema that is given below."') == []
