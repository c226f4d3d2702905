"""The edits that a step of the plan would make. Nothing is written."""

from functools import partial

from promptlint.inventory_report.savings import FixRun
from promptlint.lint.apply_fixes import FixOutcome, first_edits, fix_all
from promptlint.lint.engine import Result
from promptlint.lint.selection import Selection
from promptlint.model import Edit, Fix
from promptlint.project.source import lies_in

# Verifying a step reads the project again. All of them together may cover this many files, prompts, tools and requests.
VERIFIED_SIZE = 500


def verifiable_steps(result: Result) -> int:
    inventory = result.inventory
    size = len(result.project.files) + len(inventory.prompts) + len(inventory.tools) + len(inventory.requests)
    return VERIFIED_SIZE // max(size, 1)


def verified(result: Result, run: FixRun) -> FixOutcome:
    """As `--fix` would make them."""
    selection = Selection(select=(run.rule,))
    return fix_all(result, selection, unsafe=run.unsafe, keep_words=run.keep_words, only=partial(_is_asked_for, run))


def planned(result: Result, run: FixRun) -> dict[str, list[Edit]]:
    """As `check` lists them."""
    offers = [(finding, fix) for finding in result.findings for fix in finding.fixes]
    return first_edits([(finding, fix) for finding, fix in offers if _is_asked_for(run, finding.rule, fix)])


def _is_asked_for(run: FixRun, rule: str, fix: Fix) -> bool:
    if rule != run.rule or not (fix.keeps_words if run.keep_words else fix.safe or run.unsafe):
        return False
    edited = {edit.span.path for edit in fix.edits}
    return all(any(lies_in(path, asked) for asked in run.paths) for path in edited)
