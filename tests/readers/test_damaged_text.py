"""MLIR, ClangIR and LLVM IR as editors save them, damaged, and at the readers' limits."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import kernvet
from kernvet.engine import readers
from kernvet.engine.readers.mlir.memory_spaces import Unmappable, find_sites
from kernvet.engine.readers.source import Source
from support import CASES, found, write

SAMPLES = sorted(p for p in CASES.rglob("*") if p.suffix in (".mlir", ".cir", ".ll"))
SAVED = {
    "cr": lambda data, _: data.replace(b"\n", b"\r"),
    "crlf": lambda data, _: data.replace(b"\n", b"\r\n"),
    "bom": lambda data, _: b"\xef\xbb\xbf" + data,
    "tabs": lambda data, _: data.replace(b"  ", b"\t"),
    "no final newline": lambda data, _: data.rstrip(),
    "trailing blanks": lambda data, _: data.replace(b"\n", b"  \n"),
    "latin-1 comments": lambda data, comment: data.replace(b"\n", b' %s caf\xe9 "{\n' % comment),
}
SCRAPS = [
    *'()[]{}<>"%@!#^,:=*-\\\n\0',
    "->",
    "//",
    "x",
    "9" * 30,
    "9" * 5000,
    "²",
    "٣",
    "0x",
    " -1 ",
]


def read(data, suffix=".mlir"):
    return readers.read(readers.FORMATS[suffix], Source(Path(f"k{suffix}"), data))


def summary(unit):
    return (
        [(f.name, f.metadata, [p.type.spelling for p in f.params]) for f in unit.functions],
        [(o.name, o.place.line, [t.spelling for t in o.types]) for o in unit.ops],
        [problem.place.line for problem in unit.problems],
    )


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(way):
    for path in SAMPLES:
        data = path.read_bytes()
        saved = SAVED[way](data, b";" if path.suffix == ".ll" else b"//")
        assert summary(read(saved, path.suffix)) == summary(read(data, path.suffix)), path


@pytest.mark.parametrize("way", SAVED)
def test_map_keeps_the_bytes_that_it_does_not_change(way):
    text = b"// memref<1xi8>\nfunc.func private @f(\n  memref<4xf32, %s>)\n"
    Path("k.mlir").write_bytes(SAVED[way](text % b"3", b"//"))
    assert kernvet.map_spaces("k.mlir") == SAVED[way](
        text % b"#spirv.storage_class<Workgroup>", b"//"
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["k.mlir", "k.ll"])
def test_wide_text_is_named_as_the_cause(name, encoding):
    Path(name).write_bytes("module {}".encode(encoding))
    [finding] = kernvet.audit(name).findings
    assert (finding.rule, "UTF-16" in finding.message) == ("incomplete-read", True)


@pytest.mark.parametrize("name", ["k.mlir", "k.cir", "k.ll"])
def test_an_empty_file_is_clean(name):
    assert found(write(name, "")) == []


def mutated(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        filler = rng.choice(["", rng.choice(SCRAPS), text[other : other + rng.randint(1, 30)]])
        text = text[:at] + filler + text[at + rng.choice([0, 1, 1, 4, 20]) :]
    return text


def without_comments(path):
    return re.sub(r"(?m)^\s*(//|;).*\n", "", path.read_text())


def test_garbled_text_never_raises():
    rng, faulty = random.Random(8), 0
    for number in range(3000):
        path = rng.choice(SAMPLES)
        text = mutated(without_comments(path), rng)
        unit = read(text.encode(), path.suffix)
        faulty += bool(unit.problems)
        if path.suffix == ".mlir" and not unit.problems:
            with suppress(Unmappable):
                find_sites(text.replace("\0", " "), lambda _: "vulkan")
        if number % 10 == 0:
            Path(f"{number}{path.suffix}").write_text(text)
    assert faulty > 1500
    report = kernvet.audit(".")
    assert not [finding for finding in report.findings if "has a bug" in finding.message]


def test_text_that_ends_inside_braces_is_never_clean():
    rng = random.Random(8)
    for path in SAMPLES:
        text = re.sub(r'(//|;).*|(".*?")', r"\2", path.read_text())
        for end in rng.sample(range(len(text)), 12):
            if text.count("{", 0, end) > text.count("}", 0, end):
                assert read(text[:end].encode(), path.suffix).problems, (path, end)


def lines(count, line, between="\n"):
    return between.join(line.format(i=i, next=i + 1) for i in range(count))


def in_function(body):
    return f"func.func @f(%a: i32) {{\n{body}\nreturn\n}}"


def taking(type_):
    return f"func.func private @f({type_})"


MANY = 20_000
"""Enough that quadratic time would not pass unnoticed."""

LARGE = {
    "one function.mlir": lambda: in_function(lines(MANY, "%v{i} = arith.addi %a, %a : i32")),
    "one line.mlir": lambda: in_function(lines(MANY, "%v{i} = memref.alloc() : memref<2xi8>", " ")),
    "an operand a line.mlir": lambda: in_function("a.b " + lines(MANY, "%a", ",\r\n") + " : i32"),
    "blanks.mlir": lambda: "a.b : !c.d<e" + " " * 30 * MANY + "f>",
    "constant.mlir": lambda: "a.b dense<[" + "-1.0, " * 30 * MANY + "1.0]> : tensor<?xf32>",
    "aliases.mlir": lambda: "!t0 = memref<2xi8>\n" + lines(3000, "!t{next} = tuple<!t{i}, !t{i}>"),
    "regions and types.mlir": lambda: (
        "module {\n" * 100 + taking("!llvm.struct<(" * 48 + "i8" + ")>" * 48) + "}" * 100
    ),
    "one line.ll": lambda: f"define void @f() {{ {lines(MANY, '%v{i} = add i8 1, 2', ' ')} }}",
    "constant.ll": lambda: f"@g = global [{30 * MANY + 1} x i8] [{'i8 1, ' * 30 * MANY}i8 1]",
    "structs.ll": lambda: lines(3000, "%t{i} = type {{ %t{next} }}") + "\n%t3000 = type { i8 }",
}

TOO_DEEP = {
    "regions.mlir": "module {\n" * MANY + "}" * MANY,
    "type.mlir": taking("tuple<" * MANY + "i8" + ">" * MANY),
    "function type.mlir": taking("(" * 500 + ") -> ()" * 500),
    "affine.mlir": taking(f"memref<4xi8, affine_map<(d0) -> ({'(' * 900}d0{')' * 900})>>"),
    "aliases.mlir": "#a0 = 1\n" + lines(90, "#a{next} = [#a{i}, #a{i}]"),
    "type.ll": "@g = external global " + "[1 x " * MANY + "i8" + "]" * MANY,
    "pointers.ll": "@g = external global i8" + "*" * MANY,
}


@pytest.mark.parametrize("name", LARGE)
def test_large_input_is_read_whole(name):
    assert found(write(name, LARGE[name]())) == []
    if name.endswith(".mlir"):
        mapped = kernvet.map_spaces(name).decode()
        assert mapped.count("StorageBuffer") == mapped.count("memref<")


@pytest.mark.parametrize("name", TOO_DEEP)
def test_nesting_past_the_limit_is_one_finding(name):
    [finding] = kernvet.audit(write(name, TOO_DEEP[name])).findings
    assert re.search(r"more than \d+ deep", finding.message)
