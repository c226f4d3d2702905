"""Counts what a Python file does with a name. It works on the text and so errs towards too many uses."""

import re

from promptlint.languages.editor import Use

_IMPORT = r"(?m)^[ \t]*(?:from[ \t]+\S+[ \t]+)?import[ \t]+(?:\([^)]*\)|.*)"
# A look-up such as `tool["input_schema"]["required"]`, which would fail without its key.
_LOOK_UP = r"""(?i)(?:\]|\b\w*(?:schema|prop|spec|field|tool|def)\w*)(?=(?:\[|\.get\(|\.pop\()["']([\w$]+)["'])"""


def find_use(text: str, name: str, *, needs_import: bool) -> Use:
    word = rf"\b{re.escape(name)}\b"
    definition = rf"(?m)^[ \t]*(?:(?:async )?def {word}|(?:self\.)?{word}\s*(?::[^=\n]+)?=(?!=))"
    imports = "\n".join(re.findall(_IMPORT, text))
    # Another module's name is reached by an import or as an attribute. Otherwise the name is this file's own.
    if not needs_import or re.search(rf"{word}|\*", imports):
        mentions = re.findall(rf"(?<![\"'`]){word}", re.sub(_IMPORT, "", text))
        references = max(len(mentions) - len(re.findall(definition, text)), 0)
        # Under another name it may be used any number of times.
        references += 2 * len(re.findall(rf"{word} as ", imports))
    elif not (references := len(re.findall(rf"\.{word}", text))):
        return Use()
    return Use(references, frozenset(re.findall(_LOOK_UP, text)))
