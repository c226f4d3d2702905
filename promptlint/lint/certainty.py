"""Makes a hint of a finding that the user cannot act on, or that rests on something which may not be so."""

import re
from functools import cached_property

from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.languages.project_uses import ProjectUses
from promptlint.languages.uses import Subject
from promptlint.model import Finding, Inventory, Prompt, Span, Tool
from promptlint.project.ownership import Ownership
from promptlint.project.project import Project

NO_MODEL = "nothing in the project is seen to use a model"
_SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "properties")


class Certainty:
    def __init__(self, project: Project, inventory: Inventory, scale: Scale, uses: ProjectUses) -> None:
        self._project = project
        self._inventory = inventory
        self._scale = scale
        self._uses = uses
        self._ownership = Ownership(project)

    def judged(self, finding: Finding) -> Finding:
        subject = self._subjects.get((finding.owner or finding.span, finding.subject))
        is_doubtful = subject is not None and self._may_not_be_for_a_model(subject)
        if is_doubtful:
            finding = replace(finding, changes=tuple(replace(change, safe=False) for change in finding.changes))
        if finding.severity == "hint":
            return finding
        doubt = (
            NO_MODEL if is_doubtful else self._why_out_of_reach(finding, subject) or self._why_inexact(finding, subject)
        )
        return (
            replace(finding, severity="hint", notes=(*finding.notes, f"only a hint, since {doubt}"))
            if doubt
            else finding
        )

    def _why_out_of_reach(self, finding: Finding, subject: Tool | Prompt | None) -> str:
        """An error still counts if the user's own code sends the thing: that request is refused, or over its budget."""
        if isinstance(subject, Tool) and subject.snapshot:
            return ""
        places = [*finding.places, *finding.scope.parts]
        if finding.severity == "error" and subject:
            places += [request.span for request in self._scale.requests_of(subject)]
        reasons = [self._ownership.why_foreign(place.path) for place in places]
        return reasons[0] if all(reasons) else ""

    def _why_inexact(self, finding: Finding, subject: Tool | Prompt | None) -> str:
        is_inexact = finding.assumes_as_written and isinstance(subject, Tool) and self._is_changed(subject)
        return "code changes the tool before it is sent" if is_inexact else ""

    def _is_changed(self, tool: Tool) -> bool:
        named = self._uses.of(Subject("text", tool.name_span)) if tool.name_span else []
        objects = {path.rpartition("/")[0] for path in tool.places if path} & tool.places.keys()
        uses = [use for path in sorted(objects) for use in self._uses.of(Subject("object", tool.places[path]))]
        return any(use.kind in ("replaces", "rewrites") for use in named) or any(
            use.kind == "replaces" or (use.kind == "sets" and use.detail in _SCHEMA_KEYS) for use in uses
        )

    def _may_not_be_for_a_model(self, subject: Tool | Prompt) -> bool:
        if self._uses_a_model:
            return False
        if isinstance(subject, Tool):
            return True
        from promptlint.recognize.classify import addresses_a_model

        return not addresses_a_model(subject.name, subject.text.literal) and not re.search(
            "prompt", subject.span.path.removeprefix(self._project.root), re.IGNORECASE
        )

    @cached_property
    def _uses_a_model(self) -> bool:
        """A bare name, description and parameters could be anything's, but a provider's or MCP's shape could not."""
        inventory = self._inventory
        return bool(
            inventory.requests
            or self._project.settings.model
            or any(
                tool.provider or tool.served or tool.framework not in (None, "home-made") for tool in inventory.tools
            )
            or any(prompt.evidence in ("flow", "declared") for prompt in inventory.prompts)
            or self._uses.imports_a_framework()
        )

    @cached_property
    def _subjects(self) -> dict[tuple[Span, str], Tool | Prompt]:
        subjects: list[Tool | Prompt] = [*self._inventory.tools, *self._inventory.prompts]
        return {(subject.span, subject.name): subject for subject in subjects}
