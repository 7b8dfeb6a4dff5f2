"""The `sources` section of a rules file."""

from yaml import Node

from kernvet.engine.ir.build import ARCH, MACRO_HEAD, MACRO_NAME, STANDARDS
from kernvet.engine.rules.diagnostics import Mistake
from kernvet.engine.rules.document import Document
from kernvet.engine.rules.ruleset import SourceGroup

SOURCE_KEYS = ("glob", "include", "prelude", "std", "defines", "undefine", "assumed", "arch")


def source_group(document: Document, node: Node) -> SourceGroup:
    given = document.record(node, SOURCE_KEYS, {"glob": '"**/*.cl"'})

    def items(key: str) -> list[Node]:
        return document.items(given[key]) if key in given else []

    return SourceGroup(
        tuple(document.glob(item) for item in items("glob")),
        tuple(_line(document, item) for item in items("include")),
        tuple(_line(document, item) for item in items("prelude")),
        tuple(document.choice(item, STANDARDS, "std") for item in items("std")),
        tuple(macros_in(document, item) for item in items("defines")),
        tuple(_macro_name(document, item) for item in items("undefine")),
        tuple(_macro_name(document, item) for item in items("assumed")),
        span=document.span(node),
        arch=tuple(_arch(document, item) for item in items("arch")),
    )


def _arch(document: Document, node: Node) -> str:
    if not ARCH.fullmatch(name := document.text(node).value):
        raise Mistake(
            document.span(node), f"'{name}' is no architecture", "such as sm_80 or gfx942"
        )
    return name


def _macro_name(document: Document, node: Node) -> str:
    if not MACRO_NAME.fullmatch(name := document.text(node).value):
        raise Mistake(document.span(node), f"'{name}' is not a macro's name")
    return name


def _line(document: Document, node: Node) -> str:
    """A compiler option ends at a line break."""
    return " ".join(document.text(node).value.splitlines())


def macros_in(document: Document, node: Node) -> tuple[tuple[str, str], ...]:
    macros = []
    for head, (_, value) in document.entries(node).items():
        if not MACRO_HEAD.fullmatch(head):
            hint = "write {NAME: value}, or {NAME(x): value}"
            raise Mistake(document.span(value), f"'{head}' is not a macro's name", hint)
        macros.append((head, _line(document, value)))
    return tuple(macros)
