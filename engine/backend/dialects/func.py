"""The `func` dialect.

Every call of a function with a body is inlined, as a device's compiler would do anyway. So a callee
sees where each memref really is, and may return several values, or use barriers and work-group
memory, on any target.
"""

from kernvet.engine.backend.builder import Builder, Id
from kernvet.engine.backend.dialects.cf import any_region
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import Scalar, Unsupported, Value, expect_types
from kernvet.engine.ir.program import Function, Op

RETURNS = {"gpu.func": "gpu.return", "gpu.launch": "gpu.terminator", "func.func": "func.return"}
_NUMBERS = ("bool", "int", "index", "float")


def inlined(code: Lowering, function: Function, arguments: Values) -> Values:
    outer, code.values = code.values, {}
    results = any_region(code, function.body, arguments, RETURNS[function.op], function.results)
    code.values = outer
    return results


@lowers("func.call", ".*>.*", "callee")
def _call(code: Lowering, op: Op, *arguments: Value) -> Values:
    reference = op.attrs.get("callee")
    definition = code.compilation.symbol(reference)
    callee = definition.function
    if callee is None or definition.name not in RETURNS:
        raise Unsupported(f"{reference} is not a func.func")
    if not callee.has_body:
        return _call_imported(code, callee, arguments)
    if callee in code.callers:
        raise Unsupported(f"{reference} calls itself, which no device allows")
    code.callers.append(callee)
    results = inlined(code, callee, arguments)
    code.callers.pop()
    return results


def _call_imported(code: Lowering, callee: Function, arguments: Values) -> Values:
    """It is left to `clLinkProgram`."""
    types = [param.type for param in callee.params]
    is_plain = all(t.kind in _NUMBERS and not code.is_held(t) for t in (*types, *callee.results))
    if code.target != "opencl" or len(callee.results) > 1 or not is_plain:
        raise Unsupported(
            f"@{callee.name} has no body, and only OpenCL can import a function: "
            "one that takes numbers and gives at most one"
        )
    expect_types(arguments, types)
    declared = code.compilation.declared
    result = code.type(callee.result) if callee.result else code.builder.declare("OpTypeVoid")
    if callee not in declared:
        declared[callee] = _imported(code.builder, callee.name, result, [*map(code.type, types)])
    ids = [as_scalar(argument).id for argument in arguments]
    call = code.result("OpFunctionCall", result, declared[callee], *ids)
    return [Scalar(call, type_) for type_ in callee.results]


def _imported(builder: Builder, name: str, result: Id, params: list[Id]) -> Id:
    function, signature = builder.new_id(), builder.declare("OpTypeFunction", result, *params)
    builder.add("declarations", "OpFunction", result, function, "None", signature)
    for param in params:
        builder.add("declarations", "OpFunctionParameter", param, builder.new_id())
    builder.add("declarations", "OpFunctionEnd")
    builder.add("decorations", "OpDecorate", function, "LinkageAttributes", name, "Import")
    return function
