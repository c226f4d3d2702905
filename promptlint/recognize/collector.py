"""Gathers what the recognisers find in one file."""

from promptlint.model import Evidence, Role, Span, Tool
from promptlint.project.files import Files
from promptlint.recognize.facts import FileFacts
from promptlint.recognize.follow_ups import FollowUpTracker
from promptlint.recognize.hooks import LanguageHooks
from promptlint.recognize.prompt_parts import prompts_in
from promptlint.values.templates import with_holes, with_holes_in_files
from promptlint.values.types import Value, options


class Collector:
    def __init__(self, files: Files, hooks: LanguageHooks | None = None) -> None:
        self.files = files
        self.hooks = hooks or LanguageHooks()
        self.facts = FileFacts()
        self.tracker = FollowUpTracker(self.facts.follow_ups, self.hooks)
        self._tools: set[tuple[Span, str]] = set()

    def add_tool(self, tool: Tool) -> Tool:
        if tool.key not in self._tools:
            self._tools.add(tool.key)
            self.facts.tools.append(tool)
        return tool

    def add_prompt(self, value: Value, role: Role, evidence: Evidence, reason: str) -> list[Span]:
        """Records each separately written part of a text, and returns where they are."""
        if evidence == "flow":
            self.tracker.follow_unknowns(value, role)
        value = (with_holes_in_files if evidence == "flow" else with_holes)(value, self.files)
        if role == "system" and evidence != "wording":
            self.tracker.follow_placeholders(value)
        timer = self.hooks.timing_of if role == "system" else None
        prompts = [prompt for way in options(value) for prompt in prompts_in(way, role, evidence, reason, timer)]
        self.facts.prompts += prompts
        return [prompt.span for prompt in prompts]
