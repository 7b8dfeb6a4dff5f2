"""`mlir-opt` judges the MLIR reader, the launch rules and `map` on other projects' files."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kernvet
from kernvet.engine import readers
from kernvet.engine.readers.source import Source
from support import call, corpus, write

LENIENT = ("--split-input-file", "--allow-unregistered-dialect")


def mlir_opt(path, *options):
    return call("mlir-opt-22", *LENIENT, *options, path)


def in_parallel(function, items):
    with ThreadPoolExecutor() as pool:
        return dict(zip(items, pool.map(function, items), strict=True))


def read(data):
    return readers.read("mlir", Source(Path("input.mlir"), data))


@pytest.fixture(scope="module")
def files():
    return corpus("*.mlir", "mlir", "imex")


@pytest.fixture(scope="module")
def generic_prints(files):
    """Of the files that `mlir-opt` accepts."""
    options = "--mlir-print-op-generic", "--mlir-print-local-scope"
    results = in_parallel(lambda path: mlir_opt(path, *options), files)
    return {path: result.stdout for path, result in results.items() if result.returncode == 0}


@pytest.fixture(scope="module")
def report(files, tmp_path_factory):
    return kernvet.audit(files, db=tmp_path_factory.mktemp("db"))


def comparable(spelling):
    """Only a dialect itself knows which parameters of its types and attributes are defaults."""
    opaque = re.search(r"[!#](?!llvm\.|spirv\.|gpu\.address_space)[\w.]+<", spelling)
    return re.sub(r"\s", "", spelling[: opaque.end()] if opaque else spelling)


def params_of(function):
    """`wasmssa.func` is written with the types of references, but has those of their values."""
    return [] if function.op == "wasmssa.func" else function.params


def test_accepted_files_are_read_whole_and_agree_with_the_generic_print(generic_prints):
    def facts(unit):
        assert [(p.place.line, p.message) for p in unit.problems] == []
        return (
            [
                (f.op, f.name, [comparable(p.type.spelling) for p in params_of(f)])
                for f in unit.functions
            ],
            [
                (launch.reference, [comparable(t.spelling) for t in launch.args])
                for launch in unit.launches
            ],
        )

    assert len(generic_prints) > 700
    differing = [
        str(p)
        for p, text in generic_prints.items()
        if facts(read(p.read_bytes())) != facts(read(text))
    ]
    assert differing == []


def test_functions_and_types_are_those_that_the_tool_spells(generic_prints):
    """The comparison above reads both sides with our reader; this one reads only ours."""
    for path, printed in generic_prints.items():
        unit, text = read(path.read_bytes()), printed.decode(errors="replace")
        signatures = re.findall(r"[{ ]function(?:_t|T)ype = (.*)", text)
        declared = [function for function in unit.functions if function.op != "gpu.launch"]
        assert len(signatures) == len(declared), path
        assert len(re.findall(r'"gpu.launch(?:_func)?"\(', text)) == len(unit.launches), path
        squeezed = re.sub(r" : i64(?=[,}])|\s|!llvm\.", "", "".join(signatures))
        for param in (param for function in declared for param in params_of(function)):
            # We keep affine maps in a normal form of our own.
            spelling = comparable(param.type.spelling).partition("affine_map")[0]
            assert spelling.replace("!llvm.", "") in squeezed, path


def test_nearly_all_other_files_are_read_whole(files, generic_prints, report):
    others = set(files) - set(generic_prints)
    partial = {report.root / f.path for f in report.findings if f.rule == "incomplete-read"}
    not_on_purpose = [path for path in partial if b"expected-error" not in path.read_bytes()]
    assert len(not_on_purpose) <= len(others) / 100, not_on_purpose


def mutants(text, launch, rng):
    """The file with one change to the launch, and whether kernvet allows what the tool does not."""
    head, args = launch.span(1), launch.span(2)
    parts = re.findall(r"%[\w#]+\s*:\s*(?:memref<[^%]*>|\w+)", launch[2])

    def with_args(changed):
        return text[: args[0]] + ", ".join(changed) + text[args[1] :]

    def retyped(change):
        index = rng.choice([i for i, part in enumerate(parts) if "memref<" in part])
        type_ = change(parts[index].partition(":")[2].strip())
        changed = with_args([*parts[:index], f"%mutant : {type_}", *parts[index + 1 :]])
        start = changed.rfind("\n", 0, launch.start()) + 1
        return f'{changed[:start]}%mutant = "make.value"() : () -> {type_} {changed[start:]}'

    yield with_args(parts)
    yield text[: head[1]] + "_renamed" + text[head[1] :]
    if len(parts) > 1:
        yield with_args(parts[:-1])
        yield with_args(rng.sample(parts, len(parts)))
    if any("memref<" in part for part in parts):
        yield retyped(lambda type_: type_)
        yield retyped(lambda type_: type_.replace("memref<", "memref<7x", 1))
        yield retyped(lambda type_: re.sub(r"(?:bf|f|i)\d+(?=[,>])|index", "i16", type_, count=1))
        yield retyped(lambda type_: re.sub(r"(, \d+)?>$", ", 4>", type_))


def test_mutated_launches_get_the_tools_verdict(generic_prints):
    rng, cases = random.Random(1), {}
    pattern = re.compile(r"gpu\.launch_func[^@\n]*(@\w+::@\w+)[^\n]*?\s+args\(([^()]*)\)")
    for path in (path for path in generic_prints if "imex" in path.parts):
        text = re.sub(r"//(?! -----).*", "", path.read_text())
        depths = {
            op.place.line: op.parent
            for op in read(text.encode()).ops
            if op.name == "gpu.launch_func"
        }
        for launch in pattern.finditer(text):
            parent = depths[text.count("\n", 0, launch.start()) + 1]
            # The tool checks only the launches that stand directly in a function.
            if parent.name == "func.func":
                for mutant in mutants(text, launch, rng):
                    cases[write(f"mutants/{len(cases)}.mlir", mutant).resolve()] = path
    ours = kernvet.audit("mutants", select=["launch-", "incomplete-read"])
    assert {finding.rule for finding in ours.findings} == {
        "launch-target",
        "launch-arity",
        "launch-type",
        "launch-address-space",
    }
    verdicts = in_parallel(mlir_opt, list(cases))
    theirs = {path for path, result in verdicts.items() if result.returncode}
    assert {ours.root / finding.path for finding in ours.findings} == theirs
    assert 500 < len(theirs) < len(cases) - 200
    print(f"{len(cases)} mutants, {len(theirs)} rejected")


def test_mapped_files_audit_clean_and_the_tool_accepts_them(files, report):
    faulty = {report.root / finding.path for finding in report.findings}
    mapped = {}
    for path in files:
        text = path.read_bytes()
        if path not in faulty and b"memref<" in text and b"gpu.dynamic_shared_memory" not in text:
            try:
                data = kernvet.map_spaces(path, db=":memory:")
            except kernvet.Refused as refusal:
                assert {f.rule for f in refusal.report.findings} == {"unmapped-memory-space"}
            else:
                mapped[path] = write(f"mapped/{len(mapped)}.mlir", "").resolve()
                mapped[path].write_bytes(data)
    assert len(mapped) > 400
    assert kernvet.audit("mapped", target="vulkan").findings == []

    def is_as_good_as_the_tools(path):
        if mlir_opt(mapped[path]).returncode == 0:
            return True
        theirs = mlir_opt(path, "--map-memref-spirv-storage-class")
        return theirs.returncode or call("mlir-opt-22", *LENIENT, stdin=theirs.stdout).returncode

    assert [
        p for p, good in in_parallel(is_as_good_as_the_tools, list(mapped)).items() if not good
    ] == []
    print(f"{len(mapped)} files mapped")
