"""What the standard libraries do with texts, containers and files."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Final

from kernvet.engine.analysis.hosts import values
from kernvet.engine.analysis.hosts.interpreter import Interpreter
from kernvet.engine.analysis.hosts.values import (
    UNKNOWN,
    UNSET,
    Address,
    Field,
    Mark,
    Sources,
    Value,
    among,
    concatenated,
    just,
)
from kernvet.engine.ir.hosts import HOLE, SourceFile
from kernvet.engine.ir.outline import Call, Callee

Model = Callable[[Interpreter, Sequence[Value], Call], Value]

_KERNEL_FILE = re.compile(r"[^\s%]*\.(?:cl|ocl|opencl)", re.IGNORECASE)
_HEADER_FILE = re.compile(r"[^\s%]*\.(?:h|clh|inc)")
_CONVERSION = re.compile(r"(%[-+ #0-9.*]*[hljzt]*[a-zA-Z%])")
_PLAIN = re.compile(r"%[hljzt]*[dius]")
_EMPTY: Final = just("")


def unfollowed(run: Interpreter, callee: Callee, args: Sequence[Value]) -> Value:
    """Whatever takes the name of a kernel file, or its contents, is taken to pass those on."""
    memory, last = run.memory, len(callee.writes) - 1
    texts = [memory.text(arg) for arg in args]
    is_opening = "open" in callee.name or "stream" in callee.name
    sources = next(filter(None, (_sources(text, is_opening) for text in reversed(texts))), None)
    for position, arg in enumerate(args):
        if callee.writes[min(position, last)]:
            # What a field leads to is an object of the project's, and no buffer for a file.
            if not sources or any(each.root is None for each in among(arg, Address)):
                memory.forget(arg)
            elif texts[position] != sources:
                memory.write_text(arg, sources)
    if sources and callee.function is not None and any(among(text, Sources) for text in texts):
        # The project's own function may add to a program.
        return concatenated(UNKNOWN, sources)
    return sources or UNKNOWN


@lru_cache(maxsize=1024)
def _sources(text: Value, is_opening: bool) -> Value:
    files = (
        Sources((SourceFile(name),))
        for name in among(text, str)
        if _KERNEL_FILE.fullmatch(name) or (is_opening and _HEADER_FILE.fullmatch(name))
    )
    return frozenset((*among(text, Sources), *files))


def _printed(run: Interpreter, value: Value) -> Value:
    return frozenset(str(a) if isinstance(a, int) else a for a in run.memory.text(value))


def _formatted(run: Interpreter, args: Sequence[Value]) -> Value:
    written, rest = values.only(run.memory.text(args[0]), str), iter(args[1:])
    if written is None or "*" in written:
        return just(HOLE)
    result = _EMPTY
    for index, piece in enumerate(_CONVERSION.split(written)):
        if index % 2 and piece != "%%":
            arg = next(rest, UNKNOWN)
            result = concatenated(
                result, _printed(run, arg) if _PLAIN.fullmatch(piece) else UNKNOWN
            )
        else:
            result = concatenated(result, just("%" if index % 2 else piece))
    return result


def _print_from(position: int) -> Model:
    def model(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
        run.memory.write_text(args[0], _formatted(run, args[position:] or [UNKNOWN]))
        return UNKNOWN

    return model


def _characters(run: Interpreter, value: Value) -> Value:
    """A number stands for a character here."""
    return frozenset(
        chr(a) if isinstance(a, int) and 0 < a < 128 else a for a in run.memory.text(value)
    )


def _assign(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    run.memory.write_text(args[0], _characters(run, args[1]) if args[1:] else _EMPTY)
    return args[0]


def _append(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    run.memory.write_text(
        args[0], concatenated(run.memory.text(args[0]), _characters(run, args[1]))
    )
    return args[0]


def _insert(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    """A number may be a character, so it is left unknown if it could be a blank."""
    text = _printed(run, args[1]) if args[1] != {ord(" ")} else UNKNOWN
    run.memory.write_text(args[0], concatenated(run.memory.text(args[0]), text))
    return args[0]


def _plus(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    return reduce(concatenated, (_characters(run, arg) for arg in args))


def _allocate(run: Interpreter, _: Sequence[Value], call: Call) -> Value:
    """The last object from this call stands for all."""
    root = (*(frame.call and frame.call.site for frame in run.frames), call.site)
    run.memory.store(just(Address(root)), UNSET)
    return just(Address(root))


def _at(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    return run.parts(args[0], run.keys(run.memory.text(args[1])))


def _length(container: Value) -> Value:
    """The address of a variable that counts what was appended."""
    address = values.only(container, Address)
    return just(Address((address.root, address.path))) if address else UNKNOWN


def _push(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    """A vector is taken to start empty, unless another entry also writes it."""
    memory, counter = run.memory, _length(args[0])
    length = frozenset(0 if atom is Mark.UNSET else atom for atom in memory.load(counter))
    fields = [key for a in among(args[0], Address) for key in a.path if isinstance(key, Field)]
    if any(memory.shared.writers(field) - {run.frames[0].entry} for field in fields[-1:]):
        length = UNKNOWN
    memory.store(
        run.parts(args[0], run.keys(length)), memory.load(args[-1]) if len(args) == 2 else UNKNOWN
    )
    memory.store(counter, values.computed("+", length, just(1)))
    return UNKNOWN


def _vector(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    """Made empty, or of a list in braces, or else of what is not followed."""
    items = (
        values.only(run.memory.text(args[1]), values.Record)
        if args[1:]
        else values.Record(frozenset())
    )
    run.memory.store(args[0], just(items) if items else UNSET)
    run.memory.store(_length(args[0]), just(len(items.items)) if items else UNKNOWN)
    return UNKNOWN


def _size(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    return frozenset(a if isinstance(a, int) else None for a in run.memory.load(_length(args[0])))


def _extreme(name: str) -> Model:
    def model(run: Interpreter, args: Sequence[Value], call: Call) -> Value:
        loaded = [run.memory.load(arg) for arg in args]
        result = _allocate(run, args, call)
        run.memory.store(result, values.computed(name, *loaded) if len(args) == 2 else UNKNOWN)
        return result

    return model


def _string(run: Interpreter, args: Sequence[Value], call: Call) -> Value:
    """With a length, it may be only a part, which matters for a name but not for a file."""
    text = run.memory.text(args[1]) if args[1:] else _EMPTY
    is_whole = len(args) < 3 or not among(args[2], int)
    run.memory.store(args[0], text if is_whole and not among(text, int) else values.forgotten(text))
    return UNKNOWN


def _stream(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    run.memory.store(args[0], UNKNOWN if args[1:] else _EMPTY)
    return UNKNOWN


def _first(_: Interpreter, args: Sequence[Value], __: Call) -> Value:
    return args[0]


def _store(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    run.memory.store(args[0], run.memory.load(args[1]) if args[1:] else UNKNOWN)
    return args[0]


def _text(run: Interpreter, args: Sequence[Value], _: Call) -> Value:
    return run.memory.text(args[0])


_MODELS: Final[dict[str, Model]] = {
    "sprintf": _print_from(1),
    "snprintf": _print_from(2),
    "strcpy strncpy basic_string::operator= basic_string::assign basic_string::clear": _assign,
    "basic_stringstream::basic_stringstream basic_ostringstream::basic_ostringstream": _stream,
    "strcat strncat basic_string::operator+= basic_string::append": _append,
    "operator<< basic_ostream::operator<<": _insert,
    "operator+": _plus,
    "to_string": lambda run, args, _: _printed(run, args[0]),
    "basic_string::basic_string": _string,
    "strdup basic_string::c_str basic_stringstream::str basic_ostringstream::str make_pair": _text,
    "move forward basic_string::data vector::data array::data": _first,
    "pair::pair": _store,
    "malloc calloc": _allocate,
    "vector::vector": _vector,
    "vector::push_back vector::emplace_back": _push,
    "vector::size": _size,
    "vector::back vector::front": lambda run, args, _: run.parts(args[0], UNKNOWN),
    "vector::operator[] vector::at array::operator[] array::at map::operator[] map::at": _at,
    "unordered_map::operator[] unordered_map::at": _at,
    "basic_string::operator[]": lambda run, args, _: run.parts(args[0], just(Mark.END)),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "ceil ceilf": lambda *_: just(Mark.GROUPS),
    "strlen printf fprintf free fclose fseek ftell rewind": lambda *_: UNKNOWN,
}
MODELS: Final = {name: model for names, model in _MODELS.items() for name in names.split()}
"""By a function's name, without `std::`."""
