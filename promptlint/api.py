"""The functions that `promptlint` exports. See docs/python-api.md."""

import os
from collections.abc import Iterable, Mapping

from promptlint.inventory_report.build import build_report
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import Result, lint
from promptlint.lint.registry import load_rules
from promptlint.lint.selection import Selection
from promptlint.model import Json
from promptlint.output.report.report_json import report_json
from promptlint.project.project import Project
from promptlint.rule import Rule

Path = str | os.PathLike[str]


def check(
    paths: Path | Iterable[Path] = ".",
    *,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    model: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
    cache: bool = True,
    sources: Mapping[str, str] | None = None,
) -> Result:
    """Lints as `promptlint check` does. `sources` holds text to use in place of files, which need not exist."""
    project = Project.open(
        [paths] if isinstance(paths, str | os.PathLike) else paths,
        file_types=LANGUAGES,
        config_file=os.fspath(config) if config else None,
        isolated=isolated,
        model=model,
        use_cache=cache,
        buffers={os.path.abspath(path): text for path, text in (sources or {}).items()},
    )
    result = lint(project, Selection(select=None if select is None else _names(select), ignore=_names(ignore)))
    project.cache.save()
    return result


def report(
    paths: Path | Iterable[Path] = ".",
    *,
    model: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
    cache: bool = True,
    sources: Mapping[str, str] | None = None,
) -> dict[str, Json]:
    """The document that `promptlint report --output-format json` prints."""
    result = check(paths, model=model, config=config, isolated=isolated, cache=cache, sources=sources)
    document = report_json(build_report(result))
    result.project.cache.save()
    return document


def rules() -> dict[str, Rule]:
    """Every installed rule, by name."""
    return load_rules()


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
