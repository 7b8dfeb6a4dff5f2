"""The extended instruction set `OpenCL.std`, which mirrors OpenCL C's built-in functions."""

import re
from typing import Final

from kernvet.engine.runtime.translation.arithmetic import lanewise
from kernvet.engine.runtime.translation.function import Body, translates
from kernvet.engine.runtime.translation.module import Module, Untranslatable, numbers
from kernvet.engine.spirv.binary import Instruction
from kernvet.engine.spirv.grammar import table

_OF_FLOATS: Final = """acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil
    copysign cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod hypot
    lgamma log log2 log10 log1p logb mad maxmag minmag pow powr remainder rint round rsqrt sin sinh
    sinpi sqrt tan tanh tanpi tgamma trunc degrees radians mix step smoothstep sign native_cos
    native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10
    native_powr native_recip native_rsqrt native_sin native_sqrt native_tan"""
_OF_INTEGERS: Final = """abs abs_diff add_sat hadd rhadd clamp mad_hi mad_sat max min mul_hi sub_sat
    mad24 mul24"""
_FUNCTIONS: Final = {
    **{name: (name, "") for name in _OF_FLOATS.split()},
    **{f"s_{name}": (name, ".signed") for name in _OF_INTEGERS.split()},
    **{f"u_{name}": (name, ".exact") for name in _OF_INTEGERS.split()},
    **{name: (name, ".exact") for name in ("clz", "popcount", "rotate")},
    "fclamp": ("clamp", ""),
    "fmax_common": ("max", ""),
    "fmin_common": ("min", ""),
}
"""The function in C, and the view of its operands that picks the overload."""
_FORMULAS: Final = {
    "ctz": "popcount(({result.name})(~{0} & ({0} - 1)))",
    "ldexp": "ldexp({0}, {1.signed})",
    "pown": "pown({0}, {1.signed})",
    "rootn": "rootn({0}, {1.signed})",
}
_CASTS: Final = ("OpBitcast", "OpCopyObject")


@translates("OpExtInst")
def _extended(body: Body, instruction: Instruction) -> str:
    library, number, *operands = numbers(instruction.operands)
    if (set_name := body.module.definitions[library].operands[0]) != "OpenCL.std":
        raise Untranslatable(f"the instruction set {set_name} is not supported")
    name = table("OpenCL.std").by_number[number].name
    if name == "printf":
        return _printf(body, operands)
    if name in ("vload_half", "vstore_half"):
        return _half_access(body, name, operands)
    if name in _FUNCTIONS:
        function, view = _FUNCTIONS[name]
        formula = f"{function}({', '.join(f'{{{i}{view}}}' for i in range(len(operands)))})"
    elif not (formula := _FORMULAS.get(name, "")):
        raise Untranslatable(f"OpExtInst {name} is not supported")
    return lanewise(body, formula, body.result_type(instruction), operands)


def _half_access(body: Body, name: str, operands: list[int]) -> str:
    *values, address = operands
    pointer = f"({body.module.type_of(address).qualifier} half *){body.value(address)}"
    return f"{name}({', '.join([*map(body.value, values), pointer])})"


def _printf(body: Body, operands: list[int]) -> str:
    """OpenCL C wants the format as a literal."""
    text = _string(body.module, operands[0]).decode("latin-1")
    escaped = re.sub(r"[^ !#-/0-9:->A-Z\[\]-~]", lambda match: f"\\{ord(match[0]):03o}", text)
    args = [f'"{escaped}"']
    for value in operands[1:]:
        type_ = body.module.type_of(value)
        if type_.lane.is_half or type_.kind == "pointer":
            raise Untranslatable("printf is not supported for a 16-bit float or a pointer")
        args.append(body.value(value))
    return f"printf({', '.join(args)})"


def _string(module: Module, address: int) -> bytes:
    """The constant text at whose start an address points."""
    for _ in module.definitions:
        source = module.definitions[address]
        address, *indices = numbers(source.operands)
        if source.name == "OpVariable":
            letters = numbers(module.definitions[address].operands)
            return bytes(map(module.number, letters)).partition(b"\0")[0]
        is_cast = source.name in _CASTS or source.name.endswith("AccessChain")
        if not is_cast or any(map(module.number, indices)):
            break
    raise Untranslatable("the format of printf is not a constant")
