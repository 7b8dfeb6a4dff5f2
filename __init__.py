"""kernvet audits GPU kernels against rules written in YAML, and runs those that pass."""

from kernvet.engine.api import (
    audit,
    build,
    check_output,
    devices,
    diff,
    emit,
    init,
    isolated,
    kernels,
    load_argument,
    map_spaces,
    query,
    rules,
    run,
    run_program,
    save_arrays,
    table,
)
from kernvet.engine.api.source import Source
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Comparison, Finding, Location, Omission, Refused, Report, Step
from kernvet.engine.ir.signature import Signature
from kernvet.engine.runtime.code import Local

__all__ = [
    "Comparison",
    "Finding",
    "KernvetError",
    "Local",
    "Location",
    "Omission",
    "Refused",
    "Report",
    "Signature",
    "Source",
    "Step",
    "audit",
    "build",
    "check_output",
    "devices",
    "diff",
    "emit",
    "init",
    "isolated",
    "kernels",
    "load_argument",
    "map_spaces",
    "query",
    "rules",
    "run",
    "run_program",
    "save_arrays",
    "table",
]
