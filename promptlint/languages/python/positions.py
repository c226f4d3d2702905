"""Where each node of a libcst tree stands in its text, several times quicker than `PositionProvider` tells it."""

import libcst as cst
from libcst._nodes.internal import CodegenState

Offsets = dict[cst.CSTNode, tuple[int, int]]


def offsets_in(module: cst.Module) -> Offsets:
    """By node, its start and end, without the whitespace and brackets that it owns."""
    state = _Measuring(module.default_indent, module.default_newline)
    module._codegen(state)
    return state.found


class _Measuring(CodegenState):
    """Counts the characters that libcst would write out."""

    def __init__(self, indent: str, newline: str) -> None:
        super().__init__(indent, newline)
        self.found: Offsets = {}
        self._offset = 0
        self._starts: list[int] = []
        self._open: list[tuple[cst.CSTNode, int, cst.CSTNode | None, cst.CSTNode | None]] = []

    def add_token(self, value: str) -> None:
        self._offset += len(value)

    def add_indent_tokens(self) -> None:
        self._offset += sum(map(len, self.indent_tokens))

    def before_codegen(self, node: cst.CSTNode) -> None:
        self._starts.append(self._offset)

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.found.setdefault(node, (self._starts.pop(), self._offset))

    def record_syntactic_position(  # type: ignore[override]
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> "_Measuring":
        self._open.append((node, self._offset, start_node, end_node))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        node, start, first, last = self._open.pop()
        if error is None:
            self.found[node] = self.found[first][0] if first else start, self.found[last][1] if last else self._offset
