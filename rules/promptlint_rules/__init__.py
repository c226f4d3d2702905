"""The built-in rules: each module here defines one, as `RULE`."""
