"""Builds a unit from statements. What cannot be read is a problem, and reading goes on."""

import re
from dataclasses import dataclass, field

from kernvet.engine.ir.attributes import Attrs
from kernvet.engine.ir.program import Call, Function, Module, Place, Problem, Unit, Variable
from kernvet.engine.readers.llvm_ir.bodies import LlvmBodies
from kernvet.engine.readers.llvm_ir.definitions import Definition, Symbols
from kernvet.engine.readers.llvm_ir.globals import function_header, global_value
from kernvet.engine.readers.llvm_ir.instructions import Form, read_form
from kernvet.engine.readers.llvm_ir.layout import Layout
from kernvet.engine.readers.llvm_ir.metadata import Metadata, Node, describe, is_about_kernels
from kernvet.engine.readers.llvm_ir.named_types import define_types
from kernvet.engine.readers.llvm_ir.parser import Parser
from kernvet.engine.readers.llvm_ir.scanner import (
    LABEL,
    STRING,
    Statement,
    statements,
    tokenize,
    unquote,
)
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.source import Lines
from kernvet.engine.readers.syntax import Unreadable

_SETTING = re.compile(rf"(?:target\s+)?(triple|datalayout|source_filename)\s*=\s*({STRING})")
_GROUP = re.compile(r"attributes\s+(#\d+)\s*=\s*\{(.*)\}", re.DOTALL)
_NODE = re.compile(r"(?:distinct\s*)?!\s*(?:\{.*\}|\w+\s*\(.*\))", re.DOTALL)
_IGNORED = re.compile(rf"comdat\s+\w+|module\s+asm\s*{STRING}|(?:uselistorder|deplibs)(?s:.*)")
_HEADER = re.compile(r"(?:define|declare)\b")
_TYPE = re.compile(r"type\b")
_TYPED_POINTER = re.compile(r"\*[ ,)]")
_LOCAL = re.compile(r"%([-\w$.]++)")
_ATTACHMENT = re.compile(r", ![\w.]++ !\d++")
_STRING = re.compile(STRING)


@dataclass(slots=True)
class _Sections:
    """Statements by kind, since any of them may refer to a later one."""

    settings: dict[str, str] = field(default_factory=dict)
    types: list[Statement] = field(default_factory=list)
    groups: list[Statement] = field(default_factory=list)
    nodes: dict[str, str] = field(default_factory=dict)
    lists: list[Statement] = field(default_factory=list)
    globals: list[Statement] = field(default_factory=list)
    functions: list[tuple[Statement, list[Statement]]] = field(default_factory=list)


class ModuleReader:
    def __init__(self, text: str) -> None:
        self.text, self.lines, self.unit = text, Lines(text), Unit()
        self.sections = sections = self.statements_by_section()
        settings = sections.settings
        self.module = Module("module", Place(1, 1), attrs=settings, triple=settings.get("triple"))
        typed = any(_TYPED_POINTER.search(header.text) for header, _ in sections.functions)
        self.table = TypeTable(
            Layout(settings.get("datalayout", ""), self.module.triple or ""), typed
        )
        self.metadata = Metadata(self.table, sections.nodes)
        self.symbols = Symbols()
        self.forms: dict[str, Form] = {}

    def read(self) -> Unit:
        unit, sections = self.unit, self.sections
        unit.modules.append(self.module)
        define_types(self.table, sections.types, self.problem)
        unit.named_types = list(self.table.named.values())
        groups = dict(filter(None, map(self.attribute_group, sections.groups)))
        for statement in sections.globals:
            self.global_value(statement)
        definitions = [d for each in sections.functions if (d := self.function(*each, groups))]
        for definition in definitions:
            for statement in definition.statements:
                if statement.name[:1] != LABEL:
                    self.instruction(statement, definition)
        unit.bodies = LlvmBodies(definitions, self.table, self.symbols, self.lines)
        self.module_metadata()
        unit.variables.sort(key=lambda variable: variable.place[:2])
        unit.problems.sort(key=lambda problem: problem.place[:2])
        return unit

    def statements_by_section(self) -> _Sections:
        sections = _Sections()
        body: list[Statement] | None = None
        is_recovering = False
        for statement in statements(self.text):
            _, name, text = statement
            if name[:1] == LABEL:
                if body is not None:
                    body.append(statement)
                continue
            if body is not None and (name[:1] == "%" or not (name or _HEADER.match(text))):
                is_last = text[-1:] == "}" and _closes_function(text)
                if not text.startswith(("#dbg_", "uselistorder")):
                    body.append(statement._replace(text=text[:-1]) if is_last else statement)
                body = None if is_last else body
                continue
            if body is not None:
                self.problem(sections.functions[-1][0], "this function is never closed")
                body = None
            if not name and _HEADER.match(text):
                sections.functions.append((statement, []))
                body = sections.functions[-1][1] if text.startswith("define") else None
            elif not _add_to_section(statement, sections):
                if not is_recovering:
                    self.problem(statement, f"expected a definition, found '{_start(statement)}'")
                is_recovering = True
                continue
            is_recovering = False
        if body is not None:
            self.problem(sections.functions[-1][0], "this function is never closed")
        return sections

    def attribute_group(self, statement: Statement) -> tuple[str, Attrs] | None:
        found = _GROUP.fullmatch(statement.text)
        assert found
        try:
            parser = Parser(self.table, found[2])
            attrs = parser.attributes()
            parser.expect_end()
        except Unreadable as error:
            self.problem(statement, f"in the attributes {found[1]}: {error}")
            return None
        return found[1], attrs

    def global_value(self, statement: Statement) -> None:
        name, place = unquote(statement.name), self.lines.place(statement.start)
        try:
            value = global_value(self.table, name, statement.text, self.module, place)
        except Unreadable as error:
            self.problem(statement, f"in '{statement.name[:80]}': {error}")
            value = ""
        self.declare(statement, name, value)
        if isinstance(value, Variable):
            self.unit.variables.append(value)

    def function(
        self, header: Statement, body: list[Statement], groups: dict[str, Attrs]
    ) -> Definition | None:
        at = max(header.text.find("@"), 0)
        place = self.lines.place(self.text.find("@", header.start + at) if at else header.start)
        try:
            parser = Parser(self.table, header.text)
            function, attached, names = function_header(parser, self.module, place, groups)
        except Unreadable as error:
            self.problem(header, f"in a function's header: {error}")
            if at:  # Its uses are then no faults of their own.
                self.symbols[unquote(Parser(self.table, header.text[at:]).take())] = ""
            return None
        self.declare(header, function.name, function)
        self.unit.functions.append(function)
        try:
            for key, node in attached.items():
                if isinstance(node, Node) and is_about_kernels(key):
                    describe(function, key, self.metadata.entries(node))
        except Unreadable as error:
            self.problem(header, str(error), function)
            function.metadata = {}
        return Definition(function, names, body)

    def declare(self, statement: Statement, name: str, value: Function | Variable | str) -> None:
        if name in self.symbols and name:
            self.problem(statement, f"'@{name[:80]}' is defined twice")
        self.symbols.setdefault(name, value)

    def form(self, text: str) -> Form:
        """Instructions that differ only in their values' names and their metadata share a form."""
        if '"' not in text:
            named, parts = self.table.named, _LOCAL.split(text)
            if named.keys().isdisjoint(parts[1::2]):
                text = "%".join(parts[::2])
            else:
                text = _LOCAL.sub(lambda found: found[0] if found[1] in named else "%", text)
            if "!" in text:
                text = _ATTACHMENT.sub("", text)
        form = self.forms.get(text)
        if form is None:
            form = self.forms[text] = read_form(self.table, tokenize(text))
        return form

    def instruction(self, statement: Statement, definition: Definition) -> None:
        function = definition.function
        try:
            form = definition.forms[statement] = self.form(statement.text)
        except Unreadable as error:
            self.problem(statement, str(error), function)
            return
        for used in form.globals:
            found = self.symbols.resolve(used)
            if isinstance(found, Variable):
                function.globals.append(found)
            elif used not in self.symbols and not used.startswith("llvm."):
                self.problem(statement, f"'@{used[:80]}' is not defined", function)
                self.symbols[used] = ""
        if form.calling_convention:
            self.call(form, function, self.lines.place(statement.start))
        elif form.allocated:
            name = unquote(statement.name) if statement.name else None
            place = self.lines.place(statement.start)
            variable = definition.variables[statement] = Variable(
                name, "alloca", form.allocated, form.results[0], self.module, function, place
            )
            self.unit.variables.append(variable)

    def call(self, form: Form, caller: Function, place: Place) -> None:
        found = self.symbols.resolve(form.callee) if form.callee else None
        self.unit.calls.append(
            Call(
                form.callee,
                self.module,
                caller,
                place,
                None if form.is_cast_call else form.operands,
                None if form.is_cast_call else form.results,
                form.calling_convention,
                found if isinstance(found, Function) else None,
            )
        )

    def module_metadata(self) -> None:
        lists = self.sections.lists
        self.module.attrs = {**self.module.attrs, **{unquote(s.name): True for s in lists}}
        functions = {function.name: function for function in self.unit.functions}
        try:
            self.module.language_version = self.metadata.language_version()
            self.metadata.mark_listed_kernels(functions)
        except Unreadable as error:
            self.problem(lists[0], f"in the module's metadata: {error}")

    def problem(self, statement: Statement, message: str, function: Function | None = None) -> None:
        self.unit.problems.append(Problem(message, self.lines.place(statement.start), function))


def _add_to_section(statement: Statement, sections: _Sections) -> bool:
    """Put a statement of the top level in its section. False if it fits none."""
    _, name, text = statement
    sigil = name[:1]
    if sigil == "!" and _NODE.fullmatch(text):
        sections.nodes[name] = text
        if not name[1:].isdecimal():
            sections.lists.append(statement)
    elif sigil == "@":
        sections.globals.append(statement)
    elif sigil == "%" and _TYPE.match(text):
        sections.types.append(statement)
    elif not name and _GROUP.fullmatch(text):
        sections.groups.append(statement)
    elif not name and (setting := _SETTING.fullmatch(text)):
        sections.settings[setting[1]] = unquote(setting[2])
    else:
        return sigil == "^" or _IGNORED.fullmatch(text) is not None
    return True


def _closes_function(text: str) -> bool:
    code = _STRING.sub("", text)
    return code.count("}") > code.count("{")


def _start(statement: Statement) -> str:
    head = f"{statement.name} = " if statement.name else ""
    return " ".join((head + statement.text[:40]).split()[:4])[:60]
