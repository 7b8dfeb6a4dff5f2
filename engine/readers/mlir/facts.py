"""Finds the modules, functions, variables, calls and launches among ops in generic form."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count

from kernvet.engine.ir.attributes import Attrs, Symbol, Tagged, Value
from kernvet.engine.ir.program import (
    Block,
    Call,
    Function,
    Launch,
    Module,
    Op,
    Param,
    Problem,
    Unit,
    Variable,
)
from kernvet.engine.ir.types import LARGEST, UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.dialects.spirv_requirements import requirements_of
from kernvet.engine.readers.mlir.exports import describe_export, describe_triton
from kernvet.engine.readers.mlir.form import SYNTAXES, Argument
from kernvet.engine.readers.mlir.outlining import is_outlinable, launches_in, outline
from kernvet.engine.spirv.dialect import decorations_in
from kernvet.engine.spirv.grammar import table, with_implied

_VCE = re.compile(r"v[\d.]+, \[([^\]]*)\], \[([^\]]*)\]")
_WORKGROUP_SIZE = re.compile(r"(?:workgroup|local)_size=(?:dense<)?\[([\d, ]+)\]")
_LIMIT = re.compile(r"(max_compute_\w+)=(\d{1,18}\b|\[[^\]]*\])")
_WORD = re.compile(r"\w+")

Declared = Module | Function | Variable | Op
Noter = Callable[["Facts", Op], None]

FUNCTION_DESCRIBERS: dict[str, Callable[[Function], None]] = {"tt.func": describe_triton}
"""By op: adds what only its dialect can tell to a function that is otherwise complete."""
MODULE_DESCRIBERS: list[Callable[[Module], None]] = []


def is_module(op: Op) -> bool:
    return op.name.endswith((".module", ".executable", ".executable.variant"))


def is_function(op: Op, has_region: bool) -> bool:
    """Inside a function, `name @symbol(%a: type)` without a body is a call of some kind."""
    signature = op.attrs.get("function_type")
    return (
        isinstance(signature, Type)
        and signature.kind == "function"
        and "sym_name" in op.attrs
        and not op.results
        and (has_region or op.function is None or op.name.endswith(".func"))
    )


class Facts:
    """Ops are noted as they are read. Names resolve at the end, since a use may come first."""

    def __init__(self) -> None:
        self.unit = Unit()
        self.symbols: dict[tuple[Module, str], Declared] = {}
        self.references: list[tuple[Noter, Op]] = []
        self.launched: dict[Op, Function] = {}
        """For each `gpu.launch`, the kernel that its region is to become."""

    def open_module(self, op: Op) -> Module:
        module = Module(op.name, op.place, text_of(op.attrs.get("sym_name")), op.module, op.attrs)
        for kind, environment in _environments(op.attrs):
            if listed := _VCE.search(environment.body or ""):
                module.environment = kind
                module.capabilities = with_implied(_WORD.findall(listed[1]))
                module.extensions = tuple(_WORD.findall(listed[2]))
                module.attrs = {**op.attrs, **_limits(environment.body or "")}
                break
        for describe in MODULE_DESCRIBERS:
            describe(module)
        self.unit.modules.append(module)
        self.declare(op, module)
        return module

    def open_function(self, op: Op) -> Function:
        attrs = op.attrs
        function = Function(str(attrs["sym_name"]), op.name, op.module, op.place, attrs=attrs)
        function.work_group_size = _work_group_size(op)
        op.function = function
        self.unit.functions.append(function)
        self.declare(op, function)
        return function

    def open_launch(self, op: Op) -> Function | None:
        """Its kernel gets its name in `finish`, when all symbols are known."""
        if not (op.understood and is_outlinable(op)):
            message = "in 'gpu.launch': expected three sizes each of the grid and the block"
            if all(problem.place != op.place for problem in self.unit.problems[-1:]):
                self.unit.problems.append(Problem(message, op.place, op.function))
            return None
        kernel = self.launched[op] = Function("", op.name, op.module, op.place, attrs=op.attrs)
        self.unit.functions.append(kernel)
        self.references.append((Facts.launch, op))
        return kernel

    def close_function(
        self,
        function: Function,
        op: Op,
        written: Sequence[Argument] | None,
    ) -> None:
        signature = op.attrs["function_type"]
        assert isinstance(signature, Type)
        function.results, function.variadic = signature.results, signature.variadic
        function.body = op.regions[0] if op.regions else ()
        function.has_body = any(block.ops for block in function.body)
        arguments = function.body[0].args if function.body else ()
        listed = op.attrs.get("arg_attrs")
        params = []
        for index, member in enumerate(signature.members):
            name = arguments[index][0] if index < len(arguments) else None
            entry = listed[index] if isinstance(listed, tuple) and index < len(listed) else None
            attrs = entry if isinstance(entry, dict) else {}
            decoration = text_of(attrs.get("spirv.decoration"))
            params.append(
                Param(
                    member.type,
                    op.place,
                    written[index].spelling if written else member.type.spelling,
                    name and name[1:],
                    attrs,
                    (decoration,) if decoration else (),
                )
            )
        function.params = params
        if op.name == "gpu.func":
            self.attributions(op, function)
        if op.name in FUNCTION_DESCRIBERS:
            FUNCTION_DESCRIBERS[op.name](function)

    def attributions(self, op: Op, kernel: Function) -> None:
        shared = sum(integers_of(op.attrs.get("workgroup_attributions")))
        arguments = kernel.body[0].args if kernel.body else ()
        for index, (name, memref) in enumerate(arguments[len(kernel.params) :]):
            variable = self.variable(op, name[1:], memref, memref)
            variable.function = kernel
            variable.attrs = {"attribution": "workgroup" if index < shared else "private"}

    def note(self, op: Op) -> None:
        if "sym_name" in op.attrs:
            self.declare(op, op)
        if op.name in DECLARING:
            DECLARING[op.name](self, op)
        elif op.name in REFERRING:
            self.references.append((REFERRING[op.name], op))
        elif op.name.endswith(".call"):
            self.references.append((Facts.call, op))

    def finish(self) -> Unit:
        if self.launched:
            self.outline_launches()
        for resolve, op in self.references:
            resolve(self, op)
        self.unit.problems.sort(key=lambda problem: problem.place[:2])
        self.unit.requirements = requirements_of(self.unit)
        return self.unit

    def outline_launches(self) -> None:
        unit, added = self.unit, dict[Op, list[Op]]()
        self.name_launches()
        tops = [[Block(None, (), list(m.body))] for m in unit.modules if m.parent is None]
        for op, scope in (pair for top in tops for pair in launches_in(top, ChainMap())):
            if op in self.launched and op.regions:
                added[op] = outline(op, self.launched[op], scope)
                self.attributions(op, self.launched[op])
        for op, kernel in self.launched.items():
            kernel.has_body = op in added
        unit.ops = [each for op in unit.ops for each in (op, *added.get(op, ()))]
        unit.variables.sort(key=lambda variable: variable.place[:2])

    def name_launches(self) -> None:
        """As `mlir-opt` names the modules that it makes of them."""
        numbers: dict[tuple[Module, str], Iterator[int]] = defaultdict(count)
        for op, kernel in self.launched.items():
            stated = op.attrs.get("function", op.attrs.get("kernelFunc"))
            host = op.function.name if op.function else "module"
            kernel.name = stem = stated.path[-1] if isinstance(stated, Symbol) else f"{host}_kernel"
            while (op.module, kernel.name) in self.symbols:
                kernel.name = f"{stem}_{next(numbers[op.module, stem])}"
            self.symbols[op.module, kernel.name] = kernel

    def declare(self, op: Op, declared: Declared) -> None:
        name = op.attrs.get("sym_name")
        if isinstance(name, str):
            key = op.module, name
            if self.symbols.get(key, op) is op:
                self.symbols[key] = declared

    def lookup(self, module: Module, reference: Value | None) -> Declared | None:
        """A reference is looked up in one module alone: outer ones are not searched."""
        if not isinstance(reference, Symbol):
            return None
        found: Declared | None = module
        for name in reference.path:
            found = self.symbols.get((found, name)) if isinstance(found, Module) else None
        return found

    def variable(self, op: Op, name: str | None, held: Type, pointer: Type) -> Variable:
        decorations = _decorations(op.attrs) if op.name.startswith("spirv.") else ()
        attrs = {"constant": True} if "constant" in op.attrs else {}
        variable = Variable(
            name, op.name, held, pointer, op.module, op.function, op.place, decorations, attrs
        )
        if decorations:
            variable.attrs = _decoration_values(op.attrs)
        self.unit.variables.append(variable)
        self.declare(op, variable)
        return variable

    def storage(self, op: Op) -> None:
        """A variable, or an allocation, that is known by its pointer or memref."""
        pointer = op.attrs.get("type", op.result_types[0] if op.result_types else None)
        if isinstance(pointer, Type):
            held = pointer if pointer.kind == "memref" else pointer.element or UNKNOWN_TYPE
            name = op.results[0][1:] if op.results else text_of(op.attrs.get("sym_name"))
            self.variable(op, name, held, pointer)

    def call(self, op: Op, convention: str | None = None) -> None:
        # A call of a dialect that we do not know may have more operands than arguments.
        is_plain = op.understood and op.name in SYNTAXES
        reference = op.attrs.get("callee", op.attrs.get("symbol"))
        found = self.lookup(op.module, reference)
        self.unit.calls.append(
            Call(
                reference.path[-1] if isinstance(reference, Symbol) else None,
                op.module,
                op.function,
                op.place,
                op.operand_types if is_plain else None,
                op.result_types if is_plain else None,
                convention,
                found if isinstance(found, Function) else None,
            )
        )

    def launch(self, op: Op) -> None:
        if not op.understood:
            return
        reference = op.attrs.get("kernel")
        segments = integers_of(
            op.attrs.get("operandSegmentSizes", op.attrs.get("operand_segment_sizes"))
        )
        if (
            not isinstance(reference, Symbol)
            or len(segments) < 9
            or sum(segments) != len(op.operands)
        ):
            message = f"in '{op.name}': expected 'kernel' and 'operandSegmentSizes' that fit"
            self.unit.problems.append(Problem(message, op.place, op.function))
            return
        # Older versions have no cluster sizes before the arguments, and no stream after them.
        at = 11 if len(segments) > 11 else 8
        args = op.operand_types[sum(segments[:at]) :][: segments[at]]
        container = op.module
        while container.op != "builtin.module" and container.parent:
            container = container.parent
        holder = self.launched.get(op) or self.lookup(container, Symbol(reference.path[:1]))
        kernel = self.launched.get(op) or self.lookup(container, reference)
        self.unit.launches.append(
            Launch(
                str(reference),
                op.module,
                container,
                op.function,
                op.place,
                args,
                holder.name if isinstance(holder, Op) else holder.op if holder else None,
                kernel if isinstance(kernel, Function) else None,
                grid=[(op, segments[0] + axis) for axis in range(3)],
                block=[(op, segments[0] + axis) for axis in range(3, 6)],
            )
        )

    def use_global(self, op: Op) -> None:
        for value in op.attrs.values():
            found = self.lookup(op.module, value)
            if op.function and isinstance(found, Variable):
                op.function.globals.append(found)

    def export(self, op: Op) -> None:
        name = op.attrs.get("sym_name", op.attrs.get("symbol"))
        name = name.path[-1] if isinstance(name, Symbol) else name
        describe_export(op, self.functions_by_name.get(str(name), ()))

    @cached_property
    def functions_by_name(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self.unit.functions:
            found[function.name].append(function)
        return found

    def describe_entry_point(self, op: Op) -> None:
        function = self.lookup(op.module, op.attrs.get("fn"))
        if isinstance(function, Function):
            model = text_of(op.attrs.get("execution_model"))
            function.execution_model = model or function.execution_model
            if text_of(op.attrs.get("execution_mode")) == "LocalSize":
                function.work_group_size = integers_of(op.attrs.get("values"))


DECLARING: dict[str, Noter] = {
    "memref.alloc": Facts.storage,
    "memref.alloca": Facts.storage,
    "memref.global": Facts.storage,
    "spirv.GlobalVariable": Facts.storage,
    "spirv.Variable": Facts.storage,
}
"""Ops that are noted as they are read. A dialect may add its own, here and below."""
REFERRING: dict[str, Noter] = {
    "gpu.launch_func": Facts.launch,
    "hal.executable.export": Facts.export,
    "memref.get_global": Facts.use_global,
    "spirv.EntryPoint": Facts.describe_entry_point,
    "spirv.ExecutionMode": Facts.describe_entry_point,
    "spirv.FunctionCall": Facts.call,
    "spirv.mlir.addressof": Facts.use_global,
}


def text_of(value: Value | None) -> str | None:
    """A string, or the name of an enumerant."""
    if isinstance(value, Tagged):
        return value.body
    return value if isinstance(value, str) else None


def integers_of(value: Value | None) -> tuple[int, ...]:
    """From a number, an array, or the dense elements that older versions used."""
    if isinstance(value, Tagged):
        return tuple(map(int, re.findall(r"\d{1,18}", value.body or "")))
    values = value if isinstance(value, tuple) else (value,)
    return tuple(n for n in values if isinstance(n, int) and abs(n) <= LARGEST)


def _environments(attrs: Attrs) -> Iterator[tuple[str, Tagged]]:
    """What may state a module's capabilities, the strongest first."""
    targets = attrs.get("targets")
    listed = targets if isinstance(targets, tuple) else ()
    for value in attrs.get("vce_triple"), *listed, attrs.get("spirv.target_env"):
        if isinstance(value, Tagged) and value.name in ("#spirv.vce", "#spirv.target_env"):
            yield "requires" if value.name == "#spirv.vce" else "target_env", value


def _limits(environment: str) -> dict[str, Value]:
    """Those that its `#spirv.resource_limits` states, each as numbers with commas between."""
    return {
        key: ", ".join(re.findall(r"\b\d{1,18}", value))
        for key, value in _LIMIT.findall(environment)
    }


def _work_group_size(op: Op) -> tuple[int, ...]:
    abi = _WORKGROUP_SIZE.search(text_of(op.attrs.get("spirv.entry_point_abi")) or "")
    if abi:
        return integers_of(Tagged("", abi[1]))
    # On a `gpu.func`, the prefixed attribute is only a hint.
    key = "known_block_size" if op.name == "gpu.func" else "gpu.known_block_size"
    return integers_of(op.attrs.get(key, op.attrs.get("reqd_work_group_size")))


def _decorations(attrs: Attrs) -> tuple[str, ...]:
    """The dialect spells the decoration `AliasedPointer` as the attribute `aliased_pointer`."""
    names = (key.removeprefix("spirv.").title().replace("_", "") for key in attrs)
    return tuple(name for name in names if name in table("Decoration").by_name)


def _decoration_values(attrs: Attrs) -> Attrs:
    """Of those that have any, as the SPIR-V reader gives them."""
    found = decorations_in(attrs)
    return {entry.name: " ".join(map(str, values)) for entry, values in found if values}
