"""Which files are data. Other languages ask too, when their code loads a file."""

SUFFIXES = {"yaml": (".yaml", ".yml"), "json": (".json", ".jsonc"), "toml": (".toml",)}
DATA_SUFFIXES = tuple(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
