"""Looks through a YAML, JSON or TOML document for prompts, tools and requests."""

from msgspec.structs import replace

from promptlint.languages.data.documents import read_document
from promptlint.languages.data.frameworks import AGENT_FORMATS
from promptlint.model import Tool
from promptlint.project.files import Files
from promptlint.recognize.classify import (
    SYSTEM_NAME,
    Verdict,
    classify_text,
    count_imperatives,
    gives_instructions,
    is_prose,
    marked_role,
    words_in,
)
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import FieldFollowUp, FileFacts, FollowUp
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.messages import add_content, as_message
from promptlint.recognize.model_names import model_name
from promptlint.recognize.own_format_tools import own_format_tools
from promptlint.recognize.prompt_parts import SHORTEST_PART
from promptlint.recognize.prompt_paths import is_prompt_path
from promptlint.recognize.requests import BODY, RequestReader, as_call, body_sink
from promptlint.recognize.schema_steps import Step
from promptlint.recognize.tools import as_tool
from promptlint.values.containers import MOST_RECORDS, is_data_set
from promptlint.values.types import Location, Map, Seq, Str, Value, constant, field, location_of

# Among many documents, a few read like a prompt by chance. In a library of prompts, far more do.
LEAST_SHARE_OF_PROMPTS = 0.1

# What stands under these describes data; it is not sent.
_DESCRIBING_KEYS = frozenset({"properties", "$defs", "definitions", "paths", "components", "x-codeSamples"})
_AGENT_PROMPT_KEYS = ("system", "instructions", "instruction")
_MODEL_KEYS = ("model", "llm", "model_name", "model_id")


class DataReader:
    def __init__(self, files: Files, path: str, follow_ups: tuple[FollowUp, ...]) -> None:
        self._collector = Collector(files)
        self._files = files
        self._path = path
        self._fields = {
            follow_up.name: follow_up.role
            for follow_up in follow_ups
            if isinstance(follow_up, FieldFollowUp) and not follow_up.owner
        }
        self._own_keys = files.project.settings.discovery.prompt_keys
        self._has_marks = "promptlint:" in files.source(path).text
        self._seen: set[Value] = set()
        self._own_tools: dict[Value, Tool] = {}

    def read(self) -> FileFacts:
        in_prompt_place = is_prompt_path(self._path, self._files.project.root, is_code=False)
        for document in read_document(self._files.source(self._path), self._files.project.cache):
            self._visit(document, "", in_prompt_place)
            if isinstance(document, Map) and "promptlint-snapshot" in document.entries:
                self._collector.facts.tools = [replace(tool, snapshot=True) for tool in self._collector.facts.tools]
        return self._collector.facts

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        return self._own_tools.get(value) or as_tool(value, self._collector, is_listed=framework is BODY)

    def members_of(self, toolsets: Value, location: Location) -> Value:
        return toolsets

    def schema_of_type(self, value: Value, finish: tuple[Step, ...]) -> None:
        return None

    def _visit(self, value: Value, key: str, in_prompt_place: bool) -> None:
        if value in self._seen or not isinstance(value, Map | Seq):
            return
        self._seen.add(value)
        if isinstance(value, Seq):
            self._visit_items(value, key, in_prompt_place)
        elif tool := self._own_tools.get(value) or as_tool(value, self._collector):
            self._collector.add_tool(tool)
        elif message := as_message(value, self._collector.hooks.message_calls):
            add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")
        else:
            for name, entry in value.entries.items() if body_sink(value) is None else ():
                self._own_tools |= own_format_tools(name, entry.value(), self._collector)
            self._read_request(value, key)
            in_prompt_place |= "prompt" in key.lower()
            for name, entry in value.entries.items():
                if isinstance(child := entry.value(), Str):
                    self._read_text(name, child, value, key, in_prompt_place)
                elif (
                    isinstance(child, Seq)
                    and SYSTEM_NAME.fullmatch(name)
                    and all(isinstance(item.value, Str) for item in child.items)
                ):
                    add_content(self._collector, child, "system", f"listed under `{name}`")
                elif name not in _DESCRIBING_KEYS:
                    self._visit(child, name, in_prompt_place)

    def _visit_items(self, listed: Seq, key: str, in_prompt_place: bool) -> None:
        if sum(isinstance(field(item.value, "messages"), Seq) for item in listed.items) > MOST_RECORDS:
            # A data set or a log, and not something that is sent on each request.
            return
        prompts = self._collector.facts.prompts
        before = len(prompts)
        for item in listed.items:
            self._visit(item.value, key, in_prompt_place)
        if is_data_set(listed) and len(prompts) - before < len(listed.items) * LEAST_SHARE_OF_PROMPTS:
            prompts[before:] = [prompt for prompt in prompts[before:] if prompt.evidence != "wording"]

    def _read_request(self, table: Map, key: str) -> None:
        framework, sink = BODY, body_sink(table)
        if sink is None and (system := tuple(name for name in table.entries if self._is_agent_prompt(name, table))):
            has_known_format = any(set(agent.requires or ()) <= set(system) for agent in AGENT_FORMATS)
            if has_known_format or model_name(field(table, *_MODEL_KEYS)) or "tools" in table.entries:
                framework = Framework(name="config")
                sink = Sink(calls=(), kind="agent", system=system, model=_MODEL_KEYS)
        if sink:
            name = constant(table.get("name")) or key or self._path.replace("\\", "/").rpartition("/")[2]
            request = RequestReader(self._collector, self, framework, sink, as_call(table, name)).read(name)
            self._collector.facts.requests += [request] if request else []

    def _is_agent_prompt(self, name: str, table: Map) -> bool:
        if formats := [agent for agent in AGENT_FORMATS if name in agent.system]:
            is_prompt = any(set(agent.requires or ()) <= table.entries.keys() for agent in formats)
        elif name == "prompt":
            # On its own this is as likely a task; beside an agent's other settings it is what the agent is told.
            has_system = any("system" in key.lower() for key in table.entries)
            is_prompt = not has_system and len(table.entries.keys() & {"model", "tools", "description"}) > 1
        else:
            is_agent = not table.entries.keys().isdisjoint(("model", "tools"))
            is_prompt = bool(SYSTEM_NAME.fullmatch(name)) or (name in _AGENT_PROMPT_KEYS and is_agent)
        return is_prompt and is_prose(constant(table.get(name)) or "")

    def _read_text(self, name: str, value: Str, table: Map, table_name: str, in_prompt_place: bool) -> None:
        text, location = constant(value) or "", location_of(value)
        verdict: Verdict | None
        if self._has_marks and location and (role := marked_role(location, "#")):
            verdict = Verdict(role, "declared", "marked by a comment")
        elif name in self._own_keys:
            verdict = Verdict("system", "declared", "its key is listed in the config")
        elif not is_prose(text):
            return
        elif name in self._fields:
            verdict = Verdict(self._fields[name], "flow", f"code reads `{name}` into a {self._fields[name]} message")
        elif name in ("system", "user") and {"system", "user"} <= table.entries.keys():
            verdict = Verdict("system" if name == "system" else "user", "name", f"the `{name}` of a pair of messages")
        elif _holds_system_prompts(table_name, text) and "desc" not in name:
            verdict = Verdict("system", "name", f"stands under `{table_name}`")
        elif name == "prompt" and not table_name and _sets_up_an_agent(table, text):
            verdict = Verdict("system", "wording", "the `prompt` of a file that also chooses tools")
        else:
            # Where other keys are called system prompts, one that is not and has placeholders is the user's.
            is_beside_system = "{" in text and any(SYSTEM_NAME.fullmatch(key) for key in table.entries)
            is_input = is_beside_system or bool({"task", "tasks"} & set(words_in(name)))
            verdict = classify_text(name, text, in_prompt_place=in_prompt_place, has_inputs=is_input)
        if verdict:
            self._collector.add_prompt(value, *verdict)


def _holds_system_prompts(table_name: str, text: str) -> bool:
    """As a table with one for each language or model does. `system` alone may be any kind of settings."""
    is_named = SYSTEM_NAME.match(table_name) or (table_name == "system" and gives_instructions(text))
    return bool(is_named) and len(text) >= SHORTEST_PART


def _sets_up_an_agent(table: Map, prompt: str) -> bool:
    """As the file of a mode or a role does. A test case also has a prompt and tools, but expects something."""
    keys = [words_in(key) for key in table.entries]
    chooses_tools = any(words[-1:] == ["tools"] for words in keys)
    is_other = any(word.startswith(("expect", "assert", "system")) for words in keys for word in words)
    return chooses_tools and not is_other and len(prompt) >= SHORTEST_PART and count_imperatives(prompt) > 0
