"""Facts about function bodies that need a fixpoint or a search. No format is known here."""

from kernvet.engine.analysis.builtins import KINDS
from kernvet.engine.analysis.facts import Analysis, Operand
from kernvet.engine.analysis.unsure import UNSURE, Unsure

__all__ = ["KINDS", "UNSURE", "Analysis", "Operand", "Unsure"]
