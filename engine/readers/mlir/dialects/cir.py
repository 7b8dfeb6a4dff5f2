"""The functions, calls and variables of ClangIR, and what it records about OpenCL kernels."""

from kernvet.engine.ir.attributes import Attrs, Tagged, Value
from kernvet.engine.ir.program import Function, Module, Op
from kernvet.engine.ir.signature import SIZE_LISTS
from kernvet.engine.ir.types import LARGEST, UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.dialects.cir_types import (
    SPACE_KEYWORDS,
    pointer_to,
    space,
    without_void,
)
from kernvet.engine.readers.mlir.dialects.func import call_types, signature
from kernvet.engine.readers.mlir.dialects.unknown import skim
from kernvet.engine.readers.mlir.facts import (
    DECLARING,
    FUNCTION_DESCRIBERS,
    MODULE_DESCRIBERS,
    REFERRING,
    Facts,
    integers_of,
    text_of,
)
from kernvet.engine.readers.mlir.form import OpParser, syntax
from kernvet.engine.readers.mlir.parser import ATTRIBUTE_READERS, Parser
from kernvet.engine.readers.opencl_terms import hinted_name, language_version

_CONVENTIONS = {"c": "ccc", "spir_function": "spir_func"}
_LOCAL_LINKAGES = ("internal", "cir_private")

# Later versions name the spaces in `addr_space`. These are OpenCL's numbers for them.
_METADATA_SPACES = {
    "lang_address_space(default)": 0,
    "lang_address_space(offload_private)": 0,
    "lang_address_space(offload_global)": 1,
    "lang_address_space(offload_constant)": 2,
    "lang_address_space(offload_local)": 3,
    "lang_address_space(offload_generic)": 4,
    "lang_address_space(offload_global_device)": 5,
    "lang_address_space(offload_global_host)": 6,
}


def _long_attribute(parser: Parser) -> Value:
    """`#cir<extra({...})>` is its dictionary; any other `#cir<...>` stays text."""
    if parser.accept("extra"):
        parser.expect("(")
        entries = parser.dictionary()
        parser.expect(")")
        return entries
    while parser.next:
        parser.take()
    return Tagged("#cir", parser.context.canonical(parser.text))


def _clauses(parser: OpParser, *stops: str) -> None:
    """Keywords, each perhaps with something in brackets, up to a name, a region or a stop."""
    attrs = parser.form.attrs
    while parser.next[:1] not in ("", "@", "%", "{", *stops):
        if parser.next == "attributes":
            parser.keyword_attr_dict()
        elif parser.next in SPACE_KEYWORDS:
            attrs["addr_space"] = space(parser)
        elif parser.accept("extra"):
            for extra in parser.enclosed("()", parser.attribute):
                attrs.update(extra if isinstance(extra, dict) else {"extra": extra})
        elif parser.next == "[":
            parser.skip_balanced("[]")
        elif parser.next == "loc":
            parser.skip_location()
            return
        else:
            word = parser.string() if parser.next[0] == '"' else parser.word()
            inside = "".join(parser.skip_parentheses()) if parser.next == "(" else parser.group()
            attrs["calling_conv" if word == "cc" else word] = inside or True


@syntax("cir.func", essential=True)
def _func(parser: OpParser) -> None:
    _clauses(parser)
    parser.form.attrs["sym_name"] = parser.symbol_name()
    params = signature(parser)
    _clauses(parser)
    if parser.next[:1] == "{":
        parser.region(params)


@syntax("cir.call")
def _call(parser: OpParser) -> None:
    _clauses(parser)
    parser.form.attrs["callee"] = parser.symbol()
    slots = parser.enclosed("()", parser.operand)
    _clauses(parser, ":")
    call_types(parser, slots)
    parser.form.results = tuple(without_void(parser.form.results or ()))
    _clauses(parser)


@syntax("cir.global")
def _global(parser: OpParser) -> None:
    _clauses(parser)
    parser.form.attrs["sym_name"] = parser.symbol_name()
    skim(parser)
    if parser.mentioned:
        parser.form.attrs["sym_type"] = parser.mentioned[-1]


@syntax("cir.alloca")
def _alloca(parser: OpParser) -> None:
    skim(parser)
    pointers = [type_ for type_ in parser.mentioned[:2] if type_.kind == "pointer"]
    parser.form.results = tuple(pointers[-1:])


def _convention(attrs: Attrs) -> str | None:
    """In LLVM IR's words. Not every version prints one on a call, so none is implied."""
    name = text_of(attrs.get("calling_conv"))
    return name and _CONVENTIONS.get(name, name)


def _describe_module(module: Module) -> None:
    attrs = module.attrs
    module.triple = text_of(attrs.get("cir.triple")) or module.triple
    module.language_version = language_version(integers_of(attrs.get("cir.cl.version")))


def _describe_function(function: Function) -> None:
    extra = function.attrs.get("extra_attrs")
    attrs = function.attrs = {**function.attrs, **(extra if isinstance(extra, dict) else {})}
    function.calling_convention = _convention(attrs)
    function.exported = not any(linkage in attrs for linkage in _LOCAL_LINKAGES)
    function.variadic |= "no_proto" in attrs
    function.results = tuple(without_void(function.results))
    fields = _fields(attrs, "cl.kernel_metadata") or _fields(attrs, "cl.kernel_execution_metadata")
    lists = {
        key: tuple(map(_entry, value if isinstance(value, tuple) else (value,)))
        for key, value in {**_fields(attrs, "cl.kernel_arg_metadata"), **fields}.items()
    }
    if isinstance(hint := fields.get("vec_type_hint"), Type):
        signed = (hint.element or hint).signed
        stated = bool(fields.get("vec_type_hint_signedness"))
        lists["vec_type_hint"] = (hinted_name(hint, stated if signed is None else signed),)
    function.metadata = lists
    function.work_group_size = integers_of(fields.get(SIZE_LISTS[0]))


def _fields(attrs: Attrs, name: str) -> Attrs:
    value = attrs.get(name, attrs.get(f"cir.{name}"))
    return value if isinstance(value, dict) else {}


def _entry(value: Value) -> int | str | None:
    if isinstance(value, Tagged):
        return _METADATA_SPACES.get(value.body or "")
    if isinstance(value, int):
        return int(value) if abs(value) <= LARGEST else None
    return value if isinstance(value, str) else None


def _note_global(facts: Facts, op: Op) -> None:
    held, where = op.attrs.get("sym_type"), op.attrs.get("addr_space")
    held = held if isinstance(held, Type) else UNKNOWN_TYPE
    is_space = isinstance(where, str) or (isinstance(where, int) and 0 <= where < 2**32)
    pointer = pointer_to(held, where if is_space and isinstance(where, int | str) else 0)
    facts.variable(op, text_of(op.attrs.get("sym_name")), held, pointer)


ATTRIBUTE_READERS["#cir"] = _long_attribute
ATTRIBUTE_READERS["#cir.cl.kernel_arg_metadata"] = Parser.entries
ATTRIBUTE_READERS["#cir.cl.kernel_metadata"] = Parser.entries
ATTRIBUTE_READERS["#cir.cl.kernel_execution_metadata"] = Parser.entries
MODULE_DESCRIBERS.append(_describe_module)
FUNCTION_DESCRIBERS["cir.func"] = _describe_function
DECLARING["cir.alloca"] = Facts.storage
DECLARING["cir.global"] = _note_global
REFERRING["cir.call"] = lambda facts, op: facts.call(op, _convention(op.attrs))
REFERRING["cir.get_global"] = Facts.use_global
