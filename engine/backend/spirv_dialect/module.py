"""A `spirv.module` as a whole: its models, symbols, entry points and execution modes."""

import re
from collections.abc import Iterator, Sequence

from kernvet.engine.backend.builder import Builder, Unencodable
from kernvet.engine.backend.spirv_dialect.functions import FunctionWriter
from kernvet.engine.backend.spirv_dialect.refusal import (
    Refusal,
    attribute,
    blaming,
    enumerant,
    symbol_name,
    words,
)
from kernvet.engine.backend.spirv_dialect.symbols import DECLARING, Symbols
from kernvet.engine.backend.spirv_dialect.types import Types
from kernvet.engine.errors import op_error
from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.interface import Binary, KernelInterface, Parameter
from kernvet.engine.ir.program import Function, Module, Op, ops_in
from kernvet.engine.ir.types import Type
from kernvet.engine.spirv.binary import version_of
from kernvet.engine.spirv.dialect import enumerant_text
from kernvet.engine.spirv.grammar import capability_named

_REQUIRES = re.compile(r"v(1\.\d), \[([^\]]*)\], \[([^\]]*)\]")


def serialise(path: str, module: Module) -> Binary:
    """The binary declares what `requires` lists, and whatever more it needs."""
    try:
        return _ModuleWriter(module).binary(path)
    except Refusal as refusal:
        name, place, reason = refusal.op.name, refusal.op.place, str(refusal)
    except Unencodable as error:
        name, place, reason = module.op, module.place, str(error)
    raise op_error("serialise", name, reason, path, place.line, place.column)


class _ModuleWriter:
    def __init__(self, module: Module) -> None:
        self.module, self.builder = module, Builder()
        stated = _REQUIRES.search(getattr(module.attrs.get("vce_triple"), "body", None) or "")
        self.version = stated[1] if stated else "1.0"
        self.capabilities = [_main_name(n) for n in re.findall(r"\w+", stated[2] if stated else "")]
        self.extensions = re.findall(r"\w+", stated[3] if stated else "")
        self.is_kernel = enumerant_text(module.attrs.get("memory_model")) == "OpenCL"
        types = Types(self.builder, self.is_kernel, self.extensions)
        self.symbols = Symbols(self.builder, types, module.body)
        self.entry_points: list[tuple[Op, Function, str]] = []
        self.local_sizes: dict[str, tuple[int, ...]] = {}

    def binary(self, path: str) -> Binary:
        module, builder = self.module, self.builder
        models = [enumerant(module.attrs, key) for key in ("addressing_model", "memory_model")]
        builder.add("model", "OpMemoryModel", *models)
        for op in module.body:
            with blaming(op):
                self.op(op)
        self.implied_entry_points()
        for _, _, model in self.entry_points:
            builder.use("ExecutionModel", model)
        if not self.entry_points:
            builder.need("Linkage")
        # What the interfaces must list depends on the version, which the instructions may raise.
        version = version_of(builder.finish(self.capabilities, self.extensions, self.version))
        for op, function, model in self.entry_points:
            with blaming(op):
                self.entry_point(op, function, model, version)
        data = builder.finish(self.capabilities, self.extensions, version)
        kernels = tuple(self.interface(function) for _, function, _ in self.entry_points)
        target = "opencl" if self.is_kernel else "vulkan"
        return Binary(path, module.name or "module", target, data, kernels)

    def op(self, op: Op) -> None:
        name = str(op.attrs.get("sym_name"))
        if "sym_name" in op.attrs and self.symbols.ops[name] is not op:
            raise Unencodable(f"@{name} is defined twice")
        if op.name == "spirv.func" and op.function:
            FunctionWriter(self.symbols, op.function).write()
        elif op.name in DECLARING:
            if "type" in op.attrs:
                self.symbols.value(name)
        elif op.name == "spirv.EntryPoint":
            self.entry_points.append((op, self.named(op), enumerant(op.attrs, "execution_model")))
        elif op.name == "spirv.ExecutionMode":
            self.mode(
                self.named(op), enumerant(op.attrs, "execution_mode"), words(op.attrs, "values")
            )
        else:
            raise Unencodable("this op is not supported outside a function")

    def named(self, op: Op) -> Function:
        function = self.symbols.op(symbol_name(op.attrs.get("fn")), ["spirv.func"]).function
        if function is None:
            raise Unencodable("its function has no signature")
        return function

    def mode(self, function: Function, name: str, values: Sequence[int]) -> None:
        kinds = self.builder.use("ExecutionMode", name).operands
        if kinds != ["LiteralInteger"] * len(values):
            raise Unencodable(f"{name} takes {', '.join(kinds) or 'no values'}")
        id_ = self.symbols.function(function.name)
        self.builder.add("modes", "OpExecutionMode", id_, name, *values)
        if name == "LocalSize":
            self.local_sizes[function.name] = tuple(values)

    def implied_entry_points(self) -> None:
        """`spirv.entry_point_abi` marks one, until a pass replaces it with the ops that say so."""
        declared = {function for _, function, _ in self.entry_points}
        for op in self.symbols.ops.values():
            function = op.function
            if function and "spirv.entry_point_abi" in op.attrs and function not in declared:
                with blaming(op):
                    if function.params and not self.is_kernel:
                        raise Unencodable(
                            "a shader's entry point cannot have parameters: "
                            "run mlir-opt --spirv-lower-abi-attrs first"
                        )
                    self.entry_points.append(
                        (op, function, "Kernel" if self.is_kernel else "GLCompute")
                    )
                    if function.work_group_size and function.name not in self.local_sizes:
                        self.mode(function, "LocalSize", function.work_group_size)

    def entry_point(self, op: Op, function: Function, model: str, version: str) -> None:
        listed = attribute(op.attrs, "interface", tuple) if "interface" in op.attrs else ()
        interface = []
        for name in dict.fromkeys([*map(symbol_name, listed), *self.variables_of(function)]):
            variable = self.symbols.op(name, ["spirv.GlobalVariable"])
            # From 1.4 an interface must list every global that is used; before, only these.
            storage_class = attribute(variable.attrs, "type", Type).storage_class
            if version >= "1.4" or storage_class in ("Input", "Output"):
                interface.append(self.symbols.value(name))
        id_ = self.symbols.function(function.name)
        self.builder.add("entry points", "OpEntryPoint", model, id_, function.name, *interface)

    def variables_of(self, function: Function) -> Iterator[str]:
        """The names of the globals that it uses, through its calls too."""
        reached, seen = [function], {function}
        for current in reached:
            yield from (variable.name for variable in current.globals if variable.name)
            for op in ops_in(current.body):
                if op.name == "spirv.FunctionCall":
                    name = attribute(op.attrs, "callee", Symbol).path[-1]
                    callee = self.symbols.ops[name].function
                    if callee and callee not in seen:
                        seen.add(callee)
                        reached.append(callee)

    def interface(self, function: Function) -> KernelInterface:
        params = tuple(Parameter(p.name, p.type, p.type.storage_class) for p in function.params)
        return KernelInterface(function.name, params, (), self.local_sizes.get(function.name, ()))


def _main_name(capability: str) -> str:
    entry = capability_named(capability)
    return entry.name if entry else capability
