"""IREE's `hal` dialect, as far as it tells what a kernel is compiled for."""

from kernvet.engine.readers.mlir.dialects.func import leading_keywords
from kernvet.engine.readers.mlir.dialects.unknown import skim
from kernvet.engine.readers.mlir.form import OpParser, syntax


@syntax("hal.executable.variant")
def _variant(parser: OpParser) -> None:
    leading_keywords(parser)
    parser.expect("target", "(")
    body = parser.group()  # The attribute may go without its name.
    parser.form.attrs["target"] = parser.context.canonical(body) if body else parser.attribute()
    skim(parser)
