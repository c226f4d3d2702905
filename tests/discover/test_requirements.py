"""Which versions a project's requirements allow."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from promptlint.languages.python.requirements import Requirements, VersionRange
from promptlint.languages.registry import LANGUAGES
from promptlint.project.files import Files
from promptlint.project.project import Project


def requirements_of(scratch, files):
    scratch.write({"app/main.py": "", **files})
    return Requirements(
        Files(Project.open(use_cache=False, file_types=LANGUAGES)), str(scratch.path / "app" / "main.py")
    )


@pytest.mark.parametrize(
    ("name", "text", "specifier"),
    [
        ("pyproject.toml", '[project]\ndependencies = [\n# "my-sdk==1",\n"my-sdk>=4.2"]', ">=4.2"),
        ("pyproject.toml", '[project]\ndescription = "my-sdk==1"\ndependencies = ["my-sdk-extra==2"]', ""),
        ("pyproject.toml", "[dependency-groups]\nai = [{include-group = 'a'}, 'My_SDK[b] ~= 2.3.1']", "~=2.3.1"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nmy-sdk = "^2.3"', ">=2.3,<3"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nmy-sdk = {version = "^0.3.1"}', ">=0.3.1,<0.4"),
        ("pyproject.toml", '[tool.poetry.group.ai.dependencies]\nmy-sdk = "~2.3.1"', ">=2.3.1,<2.4"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nmy-sdk = "2.3.1"', "==2.3.1"),
        ("pyproject.toml", 'project = 1\n[tool]\npoetry = "my-sdk==1"', ""),
        ("pyproject.toml", '[project\ndependencies = ["my-sdk==1"]', ""),
        ("requirements.txt", "# my-sdk==1\n-r more.txt\nmy.sdk==2.0rc1 \\\r\n  --hash=sha256:0  # why", "==2.0"),
        ("requirements.txt", 'my-sdk>=2,<3; python_version >= "3.9"', ">=2,<3"),
        ("requirements.txt", "my-sdk @ git+https://example.com/sdk@1.0", ""),
        ("setup.py", 'NEEDS = [\n# "my-sdk==1",\n"my-sdk<3"]\nsetup(install_requires=NEEDS)', "<3"),
        ("setup.cfg", "[options]\ninstall_requires =\n  # my-sdk==1\n  my-sdk>=2  # why", ">=2"),
        ("Pipfile", '[packages]\nother = "*"\nmy-sdk = "==2.*"', ">=2,<3"),
        ("uv.lock", '[[package]]\nname = "my-sdk"\nversion = "3.1.0"', "==3.1.0"),
        ("a-1.dist-info/METADATA", "Name: a\nRequires-Dist: my-sdk (<4,>=3)\n\nmy-sdk==1", ">=3,<4"),
    ],
)
def test_reads_each_kind_of_file(scratch, name, text, specifier):
    assert requirements_of(scratch, {name: text}).package("my-sdk") == VersionRange.parse(specifier)


def test_the_nearest_bound_decides(scratch):
    files = {"requirements.txt": "a==1\nb==1", "app/requirements.txt": "a>=2\nb", ".python-version": "3.12.1"}
    requirements = requirements_of(scratch, files)
    assert not requirements.package("a").is_before("2")
    assert requirements.package("b").is_before("1.0.1")
    assert requirements.python() == VersionRange((3, 12), (3, 13))


versions = st.lists(st.integers(0, 2), min_size=2, max_size=3).map(lambda numbers: ".".join(map(str, numbers)))
clauses = st.builds(str.format, st.sampled_from(["=={}", "=={}.*", "~={}", ">={}", "<={}", "<{}"]), versions)


@given(st.lists(clauses, min_size=1, max_size=2).map(",".join), versions)
def test_a_range_agrees_with_packaging(specifier, version):
    allowed = VersionRange.parse(specifier)
    is_within = allowed.lowest <= VersionRange.parse(f"=={version}").lowest and not allowed.is_before(version)
    assert is_within == SpecifierSet(specifier).contains(version)
