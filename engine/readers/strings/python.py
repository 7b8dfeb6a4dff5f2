"""Finds the string expressions of Python, from its syntax tree. Nothing is imported or run."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate

from kernvet.engine.readers.strings import templates
from kernvet.engine.readers.strings.escapes import unescaped_python
from kernvet.engine.readers.strings.programs import Program, programs_among
from kernvet.engine.readers.strings.text import Text, hole

_LITERAL = re.compile(
    r"""\#[^\n]*|(?:\b(?P<prefix>[rRbBuUfF]{1,2}))?(?P<quote>'''|\"\"\"|'|")"""
    r"(?P<body>(?:\\.|(?!(?P=quote)).)*+)(?P=quote)",
    re.DOTALL,
)
_PRINT_STATEMENT = re.compile(r"""^([ \t]*print) (?=[\w"'])""", re.MULTILINE)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_KEEP_THE_CODE = ("strip", "lstrip", "rstrip", "encode", "decode")
_WRAPPERS = ("dedent", "cleandoc", "str", "Template")

Scope = defaultdict[str, list[ast.expr | None]]
"""All that each name is given. `None` is a binding other than a plain assignment."""


def parsed(file: str) -> ast.Module | None:
    """A comma turns Python 2's `print x` into a tuple, and moves nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_PRINT_STATEMENT.sub(r"\1,", file))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def programs_in(file: str) -> list[Program]:
    if tree := parsed(file):
        with suppress(RecursionError):
            return Strings(file, tree).programs()
    # Another version of Python still has these literals.
    return programs_among(list(_literals(file, 0, len(file), lambda _: None)), ())


class Strings:
    """The value of each string expression. A name has one if it is assigned just once."""

    def __init__(self, file: str, tree: ast.Module) -> None:
        self._file, self._lines = file, file.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._scopes: dict[ast.expr, tuple[Scope, ...]] = {}
        self._values: dict[ast.expr, Text | None] = {}
        self._bind(tree)

    def programs(self) -> list[Program]:
        nodes = sorted(self._scopes, key=lambda node: (node.end_lineno, node.end_col_offset))
        texts = [text for node in nodes if (text := self.value(node))]
        calls = (node for node in nodes if isinstance(node, ast.Call) and len(node.args) == 2)
        built = [self.value(call.args[1]) for call in calls if _last_name(call.func) == "Program"]
        return programs_among(texts, set(filter(None, built)))

    def value(self, node: ast.expr) -> Text | None:
        if node not in self._values:
            self._values[node] = None  # A name may be defined by itself.
            self._values[node] = self._evaluate(node) if node in self._scopes else None
        return self._values[node]

    def offset(self, line: int, column: int) -> int:
        """The tree counts columns in bytes."""
        before = self._lines[line - 1].encode()[:column].decode(errors="ignore")
        return self._starts[line - 1] + len(before)

    def _bind(self, tree: ast.Module) -> None:
        pending: list[tuple[ast.AST, tuple[Scope, ...]]] = [(tree, (Scope(list),))]
        assigned: dict[ast.AST, ast.expr | None] = {}
        while pending:
            node, scopes = pending.pop()
            match node:
                case ast.Expr(ast.Constant()):
                    continue  # A docstring, or code that is commented out.
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                    assigned[target] = node.value
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    scopes[0][name].append(assigned.get(node))
                case ast.Global(names) | ast.Nonlocal(names):
                    for scope in scopes:
                        scope.update({name: [None, None] for name in names})
            if isinstance(node, ast.expr):
                self._scopes[node] = scopes
            if not isinstance(node, ast.JoinedStr):
                inner = (Scope(list), *scopes) if isinstance(node, _SCOPES) else scopes
                pending += ((child, inner) for child in ast.iter_child_nodes(node))

    def _evaluate(self, node: ast.expr) -> Text | None:
        match node:
            case ast.Constant(str() | bytes()) | ast.JoinedStr():
                found = _literals(self._file, *self._span(node), lambda n: self._named(n, node))
                return Text.joined(list(found))
            case ast.Name(name, ast.Load()):
                return self._named(name, node)
            case ast.BinOp(left, ast.Add(), right) if self.value(left) or self.value(right):
                return Text.joined([self._or_hole(left), self._or_hole(right)])
            case ast.BinOp(left, ast.Mod()) if text := self.value(left):
                return templates.percent_formatted(text)
            case ast.Call(callee, [argument, *_]) if _last_name(callee) in _WRAPPERS:
                return self.value(argument)
            case ast.Call(ast.Attribute(owner, method)) if text := self.value(owner):
                return self._method(text, method, node)
        return None

    def _method(self, text: Text, method: str, call: ast.Call) -> Text | None:
        match method, call.args:
            case "format" | "format_map", _:
                given = {keyword.arg: self.value(keyword.value) for keyword in call.keywords}
                return templates.brace_formatted(text, given.get)
            case "render" | "substitute" | "safe_substitute", _:
                # An engine may have syntax that is not known here.
                return Text.joined([text, Text.at(self._span(call)[1] - 1, "\n" + hole(method))])
            case "replace", [ast.Constant(str(old)), new] if old:
                by = self.value(new) or hole(old)
                return text.sub(re.compile(re.escape(old)), lambda _: by)
            case "join", [ast.List(elements) | ast.Tuple(elements)] if elements:
                parts = [part for element in elements for part in (text, self._or_hole(element))]
                return Text.joined(parts[1:])
        return text if method in _KEEP_THE_CODE else None

    def _named(self, name: str, use: ast.expr) -> Text | None:
        values = next((scope[name] for scope in self._scopes[use] if name in scope), [])
        return self.value(values[0]) if len(values) == 1 and values[0] else None

    def _or_hole(self, node: ast.expr) -> Text:
        start, end = self._span(node)
        return self.value(node) or Text.at(start, hole(self._file[start:end]))

    def _span(self, node: ast.expr) -> tuple[int, int]:
        end = self.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self.offset(node.lineno, node.col_offset), end


def _literals(
    file: str, start: int, end: int, value_of: Callable[[str], Text | None]
) -> Iterator[Text]:
    for match in _LITERAL.finditer(file, start, end):
        if match["quote"]:
            prefix = (match["prefix"] or "").lower()
            text = Text.written(file, *match.span("body"), match.span())
            text = text if "r" in prefix else unescaped_python(text)
            yield templates.brace_formatted(text, value_of) if "f" in prefix else text


def _last_name(callee: ast.expr) -> str | None:
    return getattr(callee, "attr", None) or getattr(callee, "id", None)
