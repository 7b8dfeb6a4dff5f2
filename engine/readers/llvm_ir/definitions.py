"""What is kept of a module's text, so that its functions can be lowered later."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kernvet.engine.ir.program import Function, Variable
from kernvet.engine.readers.llvm_ir.instructions import Form
from kernvet.engine.readers.llvm_ir.scanner import Statement


class Symbols(dict[str, Function | Variable | str]):
    """By name. An alias is the name that it stands for, and what could not be read is `""`."""

    def resolve(self, name: str) -> Function | Variable | str | None:
        found = self.get(name)
        return self.get(found) if isinstance(found, str) else found


@dataclass(slots=True)
class Definition:
    function: Function
    param_names: Sequence[str | None]
    """With the numbers of the unnamed, as in `%0`."""
    statements: Sequence[Statement]
    """Its labels and instructions."""
    forms: dict[Statement, Form] = field(default_factory=dict)
    """Of the instructions that could be read."""
    variables: dict[Statement, Variable] = field(default_factory=dict)
