"""The edits that a step of the plan would make, verified as `--fix` verifies them."""

from promptlint.inventory_report.savings import FixRun
from promptlint.lint.apply_fixes import FixOutcome, fix_all
from promptlint.lint.engine import Result
from promptlint.lint.selection import Selection
from promptlint.model import Fix
from promptlint.project.source import lies_in


def preview(result: Result, run: FixRun) -> FixOutcome:
    """Writes nothing."""

    def is_asked_for(rule: str, fix: Fix) -> bool:
        edited = {edit.span.path for edit in fix.edits}
        return rule == run.rule and all(any(lies_in(path, asked) for asked in run.paths) for path in edited)

    selection = Selection(select=(run.rule,))
    return fix_all(result, selection, unsafe=run.unsafe, keep_words=run.keep_words, only=is_asked_for)
