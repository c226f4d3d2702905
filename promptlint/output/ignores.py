"""What `--add-ignores` wrote, and how to silence what it could not."""

import json
import os
from collections.abc import Iterator

from promptlint.lint.add_ignores import AddedIgnores
from promptlint.output.escape import display_path, for_terminal
from promptlint.project.globs import glob_for
from promptlint.project.project import Project
from promptlint.text.wording import plural


def added_ignores_lines(added: AddedIgnores, project: Project) -> Iterator[str]:
    yield f"Added {plural(sum(added.comments.values()), 'comment')} to {plural(len(added.comments), 'file')}."
    for path, (why, _) in added.left.items():
        yield for_terminal(f"Left {display_path(path)} alone: {why}.")
    if added.left:
        shared = os.path.basename(project.config.file or "pyproject.toml") == "pyproject.toml"
        yield f"To silence what is left, add this to {'pyproject.toml' if shared else 'your config'}:"
        yield "\n[tool.promptlint.per-file-ignores]" if shared else "\n[per-file-ignores]"
        for path, (_, left) in added.left.items():
            glob = json.dumps(glob_for(project.root, path), ensure_ascii=False)
            yield for_terminal(f"{glob} = {json.dumps(sorted({finding.rule for finding in left}))}")
