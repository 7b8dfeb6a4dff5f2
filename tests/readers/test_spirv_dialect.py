import random
import re
from pathlib import Path

import numpy as np
import pytest

import kernvet
from kernvet.engine.backend.spirv_dialect import serialise
from kernvet.engine.errors import KernvetError
from kernvet.engine.readers import mlir, spirv
from kernvet.engine.readers.source import Source
from kernvet.engine.spirv.binary import decode, name_of, operands_of, split, words_of
from support import CASES, CHECKOUT, assert_valid_spirv, call, corpus, found, write

SAMPLES = CHECKOUT / "tests/spirv_modules"
MODULES = sorted([*SAMPLES.glob("*.mlir"), *CASES.glob("core/decoration/ok_*.mlir")])
SHADER = (SAMPLES / "shader.mlir").read_text()


def binaries(text):
    unit = mlir.read(Source(Path("a.mlir"), text.encode()))
    assert unit.problems == []
    return [serialise("a.mlir", module) for module in unit.modules if module.op == "spirv.module"]


def by_mlir(program, text, *flags):
    result = call(program, *flags, stdin=text.encode())
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def meanings(binary):
    """The instructions of functions, with each id replaced by a hash of what defines it."""
    defined, body = {}, []
    for words in split(words_of(binary)):
        name, operands = name_of(words[0] & 0xFFFF), list(operands_of(words))
        meaning = [defined.get(v) if k[:2] == "Id" else v for k, v in operands if k != "IdResult"]
        defined |= {v: hash((name, *meaning)) for k, v in operands if k == "IdResult"}
        body += [(name, meaning)] if body or name == "OpFunction" else []
    return body


@pytest.mark.parametrize("flags", [None, [], ["--mlir-print-op-generic"]], ids=str)
@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_a_module_serialises_to_a_valid_binary_however_it_is_printed(path, flags):
    text = path.read_text()
    [binary] = binaries(text if flags is None else by_mlir("mlir-opt-22", text, *flags).decode())
    assert_valid_spirv(binary.data, "opencl2.0" if "flow" in path.name else "spv1.5")


def test_the_imex_modules_serialise_to_valid_binaries():
    paths = [path for path in corpus("*.mlir", "imex/SPIRV") if path.parent.name == "SPIRV"]
    made = [binary for path in paths for binary in binaries(path.read_text())]
    assert len(made) >= len(paths)
    for binary in made:
        assert_valid_spirv(binary.data, "spv1.4")


def test_instructions_are_those_of_mlir_translate():
    theirs = by_mlir("mlir-translate-22", SHADER, "--no-implicit-module", "--serialize-spirv")
    assert meanings(binaries(SHADER)[0].data) == meanings(theirs)


def test_control_flow_computes_what_it_says(tmp_path, opencl):
    def weight(n):
        return {1: 10, 3: 20}.get(n, n) + 2 * n

    steps = [weight(0) - 100 if i > 4 else weight(i) + 1 for i in range(7)]
    [binary] = binaries((SAMPLES / "control_flow.mlir").read_text())
    assert binary.kernels[0].work_group_size == (4, 1, 1)
    (tmp_path / "flow.spv").write_bytes(binary.data)
    launched = kernvet.run(tmp_path / "flow.spv", "flow", [np.zeros(8, np.int32)], grid=2, block=4)
    assert launched.arrays[0].tolist() == [-100, *np.cumsum(steps)]


def test_aliasing_decorations_reach_the_binary():
    def decorations(name):
        [binary] = binaries((CASES / f"core/decoration/{name}.mlir").read_text())
        unit = spirv.read(Source(Path("a.spv"), binary.data))
        assert unit.modules[0].attrs["addressing_model"] == "PhysicalStorageBuffer64"
        return [each.decorations for each in (*unit.functions[0].params, *unit.variables)]

    assert decorations("ok_pointer_parameters") == [("Aliased",), ("Restrict",), (), ()]
    pointer_forms = [("RestrictPointer",), ("AliasedPointer",)]
    assert decorations("ok_pointer_to_pointer_and_variable") == pointer_forms


def test_a_module_without_requires_gets_what_it_needs():
    [binary] = binaries(re.sub(r"requires #spirv.vce<.*>|spirv.CopyMemory.*", "", SHADER))
    assert_valid_spirv(binary.data, "spv1.5")
    assert ["Float64"] in [i.operands for i in decode(binary.data) if i.name == "OpCapability"]


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("spirv.GL.Length", "spirv.Tosa.Add", "'spirv.Tosa.Add': this op, or this way"),
        ("spirv.Constant 4", "arith.constant 4", "'arith.constant': this op is not supported"),
        ("0.1 : f64", "0.1 : f80", "'spirv.Constant': 0.1 is not a value of f80"),
        ("<Device> <None>", "<Planet> <None>", "'spirv.AtomicIAdd': 'Planet' is not a Scope"),
        ("%changed, %extent", "%changed, %gone", "%gone is not defined before its use"),
        ("addressof @tile", "addressof @main", "@main is no spirv.GlobalVariable"),
        ("%mixed, %extent : vector<2xi32>\n", "%mixed : vector<2xi32>\n", "too few operands"),
        ("(@width, @height)", "(@width, @extent)", "@extent is defined through itself"),
        ("%picked, %lane :", "%picked, %lane {fused} :", "the attribute 'fused' is not supported"),
        ('"LocalSize", 32, 1, 1', '"LocalSize", 32', "'spirv.ExecutionMode': LocalSize takes"),
    ],
)
def test_what_cannot_be_serialised_is_refused_by_name_and_place(old, new, refusal):
    line = SHADER[: SHADER.index(old)].count("\n") + 1
    with pytest.raises(KernvetError, match=rf"^a.mlir:{line}:\d+: .*{re.escape(refusal)}"):
        binaries(SHADER.replace(old, new, 1))


@pytest.mark.parametrize(
    ("capability", "first_use"),
    [
        ("Int16", "-3 : si16"),
        ("Float64", "0.1 : f64"),
        ("GroupNonUniformShuffle", "spirv.GroupNonUniformShuffleXor"),
    ],
)
def test_a_missing_capability_is_found_at_its_first_use(capability, first_use, tmp_path):
    path = write(tmp_path / "a.mlir", SHADER.replace(f", {capability}", "", 1))
    line = SHADER[: SHADER.index(first_use)].count("\n") + 1
    assert found(path) == [("missing-capability", line)]


def test_garbled_modules_are_serialised_or_refused():
    chance, outcomes = random.Random(5), set()
    for path in SAMPLES.glob("*.mlir"):
        tokens = re.split(r"([\s,]+)", path.read_text())
        for _ in range(150):
            garbled = list(tokens)
            garbled[chance.randrange(0, len(tokens), 2)] = chance.choice([*tokens[::2], ""])
            for module in mlir.read(Source(path, "".join(garbled).encode())).modules[1:]:
                try:
                    outcomes.add(type(serialise("a.mlir", module)).__name__)
                except KernvetError:
                    outcomes.add("refused")
    assert outcomes == {"Binary", "refused"}


def test_modules_that_the_validator_accepts_have_no_findings():
    assert found(MODULES) == []
