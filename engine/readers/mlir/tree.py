"""Builds ops, blocks and regions from statements, and gives each operand its type."""

import re
from collections.abc import Sequence

from kernvet.engine.ir.program import Block, Function, Module, Op, Problem
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.aliases import Aliases
from kernvet.engine.readers.mlir.facts import Facts, is_function, is_module
from kernvet.engine.readers.mlir.form import VALUE, Argument, Form
from kernvet.engine.readers.mlir.parser import Context, shared_results
from kernvet.engine.readers.mlir.patterns import NAME, STRING
from kernvet.engine.readers.mlir.scanner import Scan, Statement
from kernvet.engine.readers.mlir.statements import read_form
from kernvet.engine.readers.mlir.tokens import Unreadable, without_comments
from kernvet.engine.readers.source import Lines

_VALUE = re.compile(rf"(%{NAME}(?:#(?!0\b)\d++)?)(?:#0)?")
_RESULT = re.compile(rf"(%{NAME})(?:\s*:\s*(\d+))?")
_STRING = re.compile(STRING)
_MODULE = re.compile(r'(builtin\.)?module\b|"builtin\.module"')
_KNOWN_FORMS = shared_results(read_form)
_SPARE_RESULTS = 65_536
_DIALECTS_WITHOUT_SHORT_NAMES = ("builtin.", "func.", "gpu.", "scf.", "affine.", "llvm.", "spirv.")


class TreeBuilder:
    def __init__(self, text: str, facts: Facts) -> None:
        self.lines = Lines(text)
        self.facts, self.unit = facts, facts.unit
        self.context = Context()
        self.aliases = Aliases(self.context)
        self.results_left = _SPARE_RESULTS + len(text)
        self.values: dict[str, Type] = {}
        self.types_seen: set[Type] = set()

    def chunk(self, scanned: Scan) -> None:
        """As in `mlir-opt`, a chunk is a module unless all that it holds is one."""
        for offset, message in scanned.faults:
            self.unit.problems.append(Problem(message, self.lines.place(offset)))
        ops = [s for s in scanned.statements if s.text[0] not in "#!"]
        outer = Module("builtin.module", self.lines.place(ops[0].start if ops else 0))
        is_explicit = len(ops) == 1 and _MODULE.match(ops[0].text)
        if ops and not is_explicit:
            self.unit.modules.append(outer)
        self.values, self.types_seen = {}, set()
        known = len(self.unit.modules)
        blocks = self.region(scanned.statements, [], outer, None, None)
        outer.body = [op for block in blocks for op in block.ops]
        if is_explicit and outer.body and is_module(outer.body[0]) and outer.body[0].regions:
            inner = self.unit.modules[known]
            inner.parent, outer.body[0].module = None, inner
        elif is_explicit:  # The module's op could not be read.
            self.unit.modules.insert(known, outer)

    def region(
        self,
        statements: list[Statement],
        arguments: list[tuple[str, Type]],
        module: Module,
        function: Function | None,
        parent: Op | None,
    ) -> list[Block]:
        values = self.values
        known = len(values)
        values.update(arguments)
        blocks = [Block(None, arguments, [])]
        for statement in statements:
            first = statement.text[0]
            try:
                if first in "#!":
                    self.unit.named_types += self.context.types_in(
                        self.aliases.define(statement.text)
                    )
                elif first == "^":
                    self.block(statement, blocks)
                else:
                    blocks[-1].ops.append(self.op(statement, module, function, parent))
            except Unreadable as error:
                self.problem(statement, str(error), function)
        if len(blocks) > 1:
            self.resolve_forward_uses(blocks)
        if parent and blocks[-1].label:
            listed = [type_ for block in blocks if block.label for _, type_ in block.args]
            introduced = dict.fromkeys([*parent.introduces, *listed])
            parent.introduces = tuple(t for t in introduced if t is not UNKNOWN_TYPE)
        while len(values) > known:
            values.popitem()
        return blocks

    def form(self, text: str) -> tuple[Form, list[str]]:
        """The form of a statement, and the names of its values by slot."""
        if "//" in text:
            text = without_comments(text)
        if '"' in text and ("\\" in text or "%" in "".join(text.split('"')[1::2])):
            text = _STRING.sub(lambda match: match[0].replace("%", "\\25"), text)
        parts = _VALUE.split(text)
        template = VALUE.join(parts[::2])
        form = _KNOWN_FORMS.get(template) or self.context.remembered(template, read_form)
        return form, parts[1::2]

    def block(self, statement: Statement, blocks: list[Block]) -> None:
        form, names = self.form(statement.text)
        arguments = _named(form.params or (), names)
        self.values.update(arguments)
        self.types_seen.update(form.types)
        if blocks[-1].label is None and not blocks[-1].ops:
            arguments = [*blocks.pop().args, *arguments]
        blocks.append(Block(form.name, arguments, []))

    def op(
        self, statement: Statement, module: Module, function: Function | None, parent: Op | None
    ) -> Op:
        """Most of the reader's time goes here, so the common paths make few calls."""
        place = self.lines.place(statement.start)
        try:
            form, names = self.form(statement.text)
        except Unreadable as error:
            name = statement.text[:80].split()[0]
            form, names = Form(name, understood=False, fault=str(error)), []
        if form.fault or "." not in form.name:
            self.report_fault(statement, form, function, parent)
        values, stated = self.values, form.operand_types
        operands, types = [], []
        for slot in form.operands:
            operands.append(names[slot])
            types.append(stated[slot] if slot in stated else values.get(names[slot], UNKNOWN_TYPE))
        results = self.result_names(statement.results) if statement.results else ()
        result_types, introduces = form.results, form.introduces
        if result_types is None or len(result_types) < len(results):
            result_types = (UNKNOWN_TYPE,) * len(results)
            # With no result types to go by, a type is introduced where it is first mentioned.
            if not self.types_seen.issuperset(form.types):
                new = [type_ for type_ in form.types if type_ not in self.types_seen]
                introduces = tuple(dict.fromkeys([*introduces, *new]))
        op = Op(
            form.name,
            place,
            module,
            function,
            parent,
            form.attrs,
            form.types,
            tuple(types),
            result_types,
            introduces,
            operands,
            results,
            form.successors,
            form.understood,
        )
        self.unit.ops.append(op)
        self.types_seen.update(form.types)
        if statement.regions or form.regions or "function_type" in form.attrs:
            self.nest(op, statement, form, names)
        self.facts.note(op)
        if len(results) == 1:
            values[results[0]] = result_types[0]
        elif results:
            values.update(zip(results, result_types, strict=False))
        return op

    def report_fault(
        self, statement: Statement, form: Form, function: Function | None, parent: Op | None
    ) -> None:
        if form.fault:
            self.problem(statement, form.fault, function)
        elif statement.text[0] != '"' and not _implies_dialect(parent):
            self.problem(statement, f"expected an op, found '{form.name[:80]}'", function)

    def result_names(self, text: str) -> Sequence[str]:
        """`%a:2` defines `%a` and `%a#1`."""
        if ":" not in text and "," not in text:
            return (text[:-1].rstrip(),)
        names = []
        for name, count in _RESULT.findall(text):
            self.results_left -= int(count[:12] or 1)
            if self.results_left < 0:
                raise Unreadable("the file's ops have more results than its text could use")
            names += [name, *(f"{name}#{i}" for i in range(1, int(count[:12] or 1)))]
        return names

    def nest(self, op: Op, statement: Statement, form: Form, names: list[str]) -> None:
        module, function, defined = op.module, op.function, None
        outer_values, outer_seen = self.values, self.types_seen
        if is_module(op):
            module, function = self.facts.open_module(op), None
            self.values = {}
        elif is_function(op, bool(form.regions)):
            function = defined = self.facts.open_function(op)
            self.values, self.types_seen = {}, set(form.types)
        elif op.name == "gpu.launch":
            function = self.facts.open_launch(op) or function
        inner = statement.regions or []
        listed = form.regions or [(number, []) for number in range(len(inner))]
        regions = op.regions = []
        for number, arguments in listed:
            statements = inner[number] if number is not None and number < len(inner) else []
            regions.append(self.region(statements, _named(arguments, names), module, function, op))
        self.values, self.types_seen = outer_values, outer_seen
        if module is not op.module:
            module.body = [child for region in op.regions for b in region for child in b.ops]
        elif defined:
            self.facts.close_function(defined, op, form.params)

    def resolve_forward_uses(self, blocks: list[Block]) -> None:
        """A block may use a value that a later block defines."""
        for block in blocks:
            for op in block.ops:
                if UNKNOWN_TYPE in op.operand_types:
                    op.operand_types = tuple(
                        self.values.get(name, type_) if type_ is UNKNOWN_TYPE else type_
                        for name, type_ in zip(op.operands, op.operand_types, strict=True)
                    )

    def problem(self, statement: Statement, message: str, function: Function | None) -> None:
        if not statement.broken:
            statement.broken = True
            self.unit.problems.append(Problem(message, self.lines.place(statement.start), function))


def _named(arguments: Sequence[Argument], names: list[str]) -> list[tuple[str, Type]]:
    return [(names[a.slot], a.type) for a in arguments if a.slot is not None]


def _implies_dialect(op: Op | None) -> bool:
    """Whether an enclosing op may let the ops inside it drop their dialect's prefix."""
    while op and op.name.startswith(_DIALECTS_WITHOUT_SHORT_NAMES):
        op = op.parent
    return op is not None
