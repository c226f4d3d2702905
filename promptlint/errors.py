"""The errors that promptlint explains in one line, without a traceback."""


class PromptlintError(Exception):
    """Bad usage, config or input. The command line prints the message and exits with 2."""


class UnreadableError(PromptlintError):
    """A file that cannot be opened, decoded or parsed. Linting turns it into a finding."""

    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason)
        self.line = line
        self.column = column
