"""A global that another module changes is followed where the change has surely run, and marked elsewhere."""

import pytest
from discovering import CALL, PERSONA, request_of, system_of

PROMPTS = f"SYSTEM = {PERSONA!r}\nPARTS = [SYSTEM]\n\ndef joined():\n    return ''.join(PARTS)\n"
JOINED = CALL.format("''.join(prompts.PARTS)")
PLAIN = CALL.format("prompts.SYSTEM")
IMPORTED = CALL.format("''.join(PARTS)")
APPEND = "import prompts\nprompts.PARTS.append('More.')\n"
EXTEND = "from prompts import PARTS\nPARTS.extend(['More.'])\n"
ADD = "import prompts\nprompts.SYSTEM += 'More.'\n"


@pytest.mark.parametrize(
    ("other", "main", "ending"),
    [
        (APPEND, f"import prompts, other\n{JOINED}", "More."),
        (EXTEND, f"import other\nfrom prompts import PARTS\n{IMPORTED}", "More."),
        (ADD, f"import prompts\nimport other\n{PLAIN}", "More."),
        ("", f"{APPEND}{JOINED}", "More."),
        ("", f"{APPEND}def ask():\n    {JOINED}", "More."),
        ("", f"{EXTEND}def ask():\n    {IMPORTED}", "More."),
        ("", f"import prompts\ndef ask():\n    prompts.SYSTEM += 'More.'\n    {PLAIN}", "More."),
        (APPEND, f"import prompts\n{JOINED}", "?"),
        (ADD, f"import other\nfrom prompts import SYSTEM\n{CALL.format('SYSTEM')}", "?"),
        ("", f"{APPEND}{CALL.format('prompts.joined()')}", "?"),
        ("import prompts as p\ndef load(text):\n    p.SYSTEM = text", f"import prompts, other\n{PLAIN}", "?"),
        ("def load(text):\n    from prompts import PARTS\n    PARTS.append(text)", f"import prompts\n{JOINED}", "?"),
        ("from prompts import SYSTEM\nSYSTEM += 'More.'", f"import prompts, other\n{PLAIN}", ""),
        ("PARTS = []\nPARTS.append('More.')", f"import prompts, other\n{JOINED}", ""),
        ("from prompts import PARTS\ndef add(PARTS):\n    PARTS.append('x')", f"import prompts\n{JOINED}", ""),
    ],
)
def test_a_change_is_followed_or_marked(scratch, other, main, ending):
    request = request_of(scratch, {"prompts.py": PROMPTS, "other.py": other, "main.py": main})
    assert system_of(request).replace("??", "?") == PERSONA + ending


def test_a_change_through_a_package_that_passes_the_name_on_is_marked(scratch):
    files = {
        "shop/__init__.py": "from .prompts import PARTS",
        "shop/prompts.py": PROMPTS,
        "other.py": "from shop import PARTS\nPARTS.append('More.')",
        "main.py": f"from shop import prompts\n{JOINED}",
    }
    assert system_of(request_of(scratch, files)).startswith(PERSONA + "?")


def test_what_a_test_changes_is_not_sent(scratch):
    files = {"prompts.py": PROMPTS, "test_shop.py": ADD, "main.py": f"import prompts\n{PLAIN}"}
    assert system_of(request_of(scratch, files)) == PERSONA


def test_tools_that_another_module_may_add_leave_the_list_open(scratch):
    files = {
        "tools.py": "TOOLS = [{'name': 'price', 'description': 'Finds a price.', 'input_schema': {'type': 'object'}}]",
        "other.py": "from tools import TOOLS\ndef load(more):\n    TOOLS.extend(more)",
        "main.py": "from tools import TOOLS\n" + CALL.format(f"{PERSONA!r}, tools=TOOLS"),
    }
    request = request_of(scratch, files)
    assert [tool.name for tool in request.tools] == ["price"]
    assert request.more_tools
