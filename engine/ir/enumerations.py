"""The numbers that MLIR's generic form gives to keywords. A keyword's number is its position."""

from typing import Final

INTEGER_PREDICATES: Final = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES: Final = (
    "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
)
ATOMIC_KINDS: Final = """addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu
    mulf muli ori xori""".split()
ROUNDING_MODES: Final = "to_nearest_even downward upward toward_zero to_nearest_away".split()
COMBINING_KINDS: Final = """add mul and or xor minsi minui maxsi maxui minimumf maximumf minnumf
    maxnumf""".split()
"""Of the reductions of `gpu` and `vector`, which give these as words, never as numbers."""

DYNAMIC: Final = -(2**63)
"""In a list such as `static_sizes`, an entry whose value is the next operand."""
