import random
import struct
from pathlib import Path

import pytest

import kernvet
from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.attributes import as_text
from kernvet.engine.ir.identity import type_id
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.source import Source
from kernvet.engine.readers.spirv import read
from kernvet.engine.spirv import generate
from kernvet.engine.spirv.assembler import binary_of
from kernvet.engine.spirv.binary import decode, split, words_of
from support import CASES, CHECKOUT, TOOLS, call, corpus, missing, write

SAMPLES = CHECKOUT / "tests/spirv_modules"
TEXTS = sorted([*CASES.rglob("*.spvasm"), *SAMPLES.glob("*.spvasm")])
KERNEL, SHADER = [(SAMPLES / f"{name}.spvasm").read_text() for name in ("kernel", "shader")]


def assembled(text):
    """Some files state a version that is too old for their instructions."""
    for flags in [], ["--target-env", "spv1.6"]:
        result = call("spirv-as", *flags, "-o", "-", "-", stdin=text.encode())
        if result.returncode == 0:
            return result.stdout
    raise AssertionError(result.stderr.decode())


def of_text(text):
    return read(Source(Path("a.spvasm"), text if isinstance(text, bytes) else text.encode()))


def of_binary(data):
    return read(Source(Path("a.spv"), data))


def named(records, name):
    return next(record for record in reversed(records) if record.name == name)


def messages(unit):
    return [problem.message for problem in unit.problems]


def ops(unit):
    return unit.bodies.ops() if unit.bodies else []


def facts(unit):
    """All that a unit states, apart from places."""

    def ids(types):
        return [type_id(type_) for type_ in types]

    return [
        [(m.capabilities, m.extensions, m.language_version, m.attrs) for m in unit.modules],
        [
            (f.name, f.execution_model, f.metadata, as_text(f.attrs), ids(f.results), f.exported)
            for f in unit.functions
        ],
        [
            [(p.name, ids([p.type]), p.decorations, p.attrs) for p in f.params]
            for f in unit.functions
        ],
        [[unit.variables.index(v) for v in f.globals] for f in unit.functions],
        [(v.name, ids([v.type, v.pointer]), v.decorations, v.attrs) for v in unit.variables],
        [(c.name, ids(c.args), ids(c.results)) for c in unit.calls],
        [(o.name, o.attrs, ids(o.operand_types), ids(o.result_types)) for o in ops(unit)],
        [(r.what, r.capabilities) for r in unit.requirements],
        ids(unit.named_types),
        messages(unit),
    ]


def assert_same_as_binary(text):
    binary = assembled(text)
    assert list(split(words_of(binary_of(text, "a")))) == list(split(words_of(binary)))
    assert messages(of_text(text)) == []
    assert facts(of_text(text)) == facts(of_binary(binary))


@pytest.mark.parametrize("path", TEXTS, ids=lambda path: path.name)
def test_assembly_gives_the_words_and_the_facts_of_its_binary(path):
    assert_same_as_binary(path.read_text())


def test_the_conformance_suite_is_read_whole_in_both_forms():
    for path in corpus("*.spvasm*", "opencl-cts"):
        assert_same_as_binary(path.read_text())


def test_the_other_byte_order_gives_the_same_facts():
    words = words_of(binary := assembled(KERNEL))
    assert facts(of_binary(struct.pack(f">{len(words)}I", *words))) == facts(of_binary(binary))


def test_a_text_as_people_save_it_gives_the_same_facts_and_lines():
    saved = b"\xef\xbb\xbf" + KERNEL.replace("\n", " ; caf\xe9\r\n\t").encode("latin-1").rstrip()
    assert facts(of_text(saved)) == facts(of_text(KERNEL))
    lines = [[o.place.line for o in ops(of_text(text))] for text in (saved, KERNEL)]
    assert lines[0] == lines[1] != []


def test_an_entry_point_has_its_own_name_modes_and_argument_strings():
    unit = of_text(KERNEL)
    [kernel] = [f for f in unit.functions if f.execution_model]
    assert (kernel.name, kernel.work_group_size) == ("scale", (8, 4, 1))
    assert kernel.metadata == {
        "reqd_work_group_size": (8, 4, 1),
        "work_group_size_hint": (1, 2, 3),
        "intel_reqd_sub_group_size": (16,),
        "vec_type_hint": ("uint4",),
        "type": ("float*", "pair<int, char>", "image2d_t"),
    }
    assert unit.modules[0].language_version == 120


def test_a_wrapper_takes_what_the_wrapped_function_says_of_its_parameters():
    data, settings, image = named(of_text(KERNEL).functions, "scale").params
    assert (data.name, data.qualifiers, data.type.space) == ("data", ("restrict",), "global")
    assert (settings.by_value, image.name) == (True, None)
    assert (image.type.name, image.type.access) == ("image2d_t", "write_only")


def test_layout_is_that_of_c_unless_offsets_are_stated():
    def layout(text, name):
        struct_ = named(of_text(text).named_types, name)
        return [member.offset for member in struct_.members], struct_.size

    assert layout(KERNEL, "Settings") == ([0, 16, 32], 48)
    assert layout(KERNEL, "Packed") == ([0, 1], 5)
    assert layout(SHADER, "Node") == ([0, 16, 32], 80)


def test_a_forward_pointer_leads_back_to_its_struct():
    node = named(of_text(SHADER).named_types, "Node")
    assert node.members[0].type.element is node
    assert [(m.name, m.decorations) for m in node.members[:2]] == [
        ("next", ()),
        ("position", ("NonWritable",)),
    ]


def test_a_global_is_reached_through_a_constant_and_printf_is_a_call():
    unit = of_text(KERNEL)
    body = unit.functions[0]
    assert [v.name for v in body.globals] == ["format", "tile"]
    assert [c.name for c in unit.calls if c.caller is body] == ["printf"]
    assert named(ops(unit), "OpControlBarrier").attrs == {
        "execution_scope": "Workgroup",
        "memory_scope": "Workgroup",
        "memory_semantics": "SequentiallyConsistent|WorkgroupMemory",
    }


def test_what_a_specialisation_can_change_is_unknown():
    unit = of_text(SHADER)
    assert [(f.name, f.work_group_size) for f in unit.functions] == [
        ("walk", (UNKNOWN, 1, 1)),
        ("again", (UNKNOWN, 1, 1)),
    ]
    assert named(unit.variables, "tile").type.size == UNKNOWN
    assert "reqd_work_group_size" not in unit.functions[0].metadata


def test_each_misaligned_access_in_a_binary_is_a_finding_with_function_id_and_source(tmp_path):
    (tmp_path / "a.spv").write_bytes(assembled(SHADER.replace(" Aligned 8", "")))
    findings = kernvet.audit(tmp_path / "a.spv").findings
    assert [(f.rule, f.line, f.at.function) for f in findings] == [
        ("psb-alignment", None, "walk")
    ] * 4
    assert len({f.at.label for f in findings}) == 4
    assert all(f.at.label[0] == "%" and f.at.label.endswith("(walk.comp:12)") for f in findings)


def test_an_unknown_opcode_is_kept():
    text = KERNEL.replace("OpReturn", "%new = OpTeleportEXT %float %data\nOpReturn", 1)
    binary = binary_of(KERNEL.replace("OpReturn", "!0x00027000 7\nOpReturn", 1), "a")
    for unit, name in (of_text(text), "OpTeleportEXT"), (of_binary(binary), "Op28672"):
        assert messages(unit) == []
        assert named(ops(unit), name).function is unit.functions[0]
    with pytest.raises(KernvetError, match=r"a:\d+: the opcode of OpTeleportEXT is not known"):
        binary_of(text, "a")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("OpDecorate %data", "OpDecorat %data", "did you mean 'OpDecorate'?"),
        ("NoAlias", "NoAlis", "did you mean 'NoAlias'?"),
        ("OpTypeFloat 32", "OpTypeFloat", "lacks an operand"),
        ("OpTypeFloat 32", "OpTypeFloat wide", "expected an integer of 32 bits, found 'wide'"),
        ("OpConstant %char 0", "OpConstant %char 256", "expected an integer of 8 bits"),
        ("OpTypeVector %float", "OpTypeVector %flaot", "%flaot is not a type"),
        ("%void = OpTypeVoid", "OpTypeVoid", "needs a result"),
        ("%packed = ", "%float = ", "%float is defined twice"),
    ],
)
def test_a_fault_in_a_text_is_one_problem_on_its_line(old, new, message):
    [problem] = of_text(KERNEL.replace(old, new, 1)).problems
    assert message in problem.message
    assert problem.place.line == KERNEL[: KERNEL.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS pointer"),
        (lambda data: b"", "empty"),
        (lambda data: b"#version 450\n", "not a SPIR-V binary"),
        (lambda data: data[:20] + bytes(4) + data[24:], "garbled: the instruction at byte 20"),
        (lambda data: data[:-4], "truncated"),
        (lambda data: data[:-1], "truncated"),
    ],
)
def test_a_damaged_binary_is_one_problem_that_names_the_cause(damage, cause):
    [message] = messages(of_binary(damage(binary_of(KERNEL, "a"))))
    assert cause in message


def test_no_truncation_of_a_binary_looks_clean(tmp_path):
    binary = binary_of(SHADER, "a")
    lengths = range(0, len(binary), 4)
    for length in lengths:
        (tmp_path / f"{length}.spv").write_bytes(binary[:length])
    findings = kernvet.audit(tmp_path).findings
    assert {int(Path(f.path).stem) for f in findings} == set(lengths)


def test_a_module_without_an_entry_point_needs_linkage_unless_part_of_it_is_lost():
    bare = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
    write("bare.spvasm", bare)
    write("library.spvasm", f"OpCapability Linkage\n{bare}")
    write("lost.spvasm", f"OpCapability Linkag\nOpCapability Int6\n{bare}%l = OpTypeInt 64 0")
    assert {(Path(f.path).stem, f.rule) for f in kernvet.audit(".").findings} == {
        ("bare", "missing-capability"),
        ("lost", "incomplete-read"),
    }


def test_a_problem_that_loses_no_instruction_hides_no_missing_capability():
    head = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%l = OpTypeInt 64 0\n"
    write("twice.spvasm", f"{head}%l = OpTypeBool")
    write("cut.spvasm", f'{head}OpEntryPoint GLCompute %gone "main"')
    findings = kernvet.audit(".").findings
    assert {Path(f.path).stem for f in findings if "Int64" in f.message} == {"cut", "twice"}
    assert not any("Linkage" in f.message for f in findings)


def test_garbled_modules_never_raise():
    chance = random.Random(3)
    for text in KERNEL, SHADER:
        words, tokens = words_of(binary_of(text, "a")), text.split(" ")
        for _ in range(400):
            garbled, shuffled = list(words), list(tokens)
            for _ in range(3):
                garbled[chance.randrange(5, len(words))] ^= 1 << chance.choice([0, 1, 2, 5, 16, 31])
                shuffled[chance.randrange(len(tokens))] = chance.choice(tokens)
            for unit in (
                of_binary(struct.pack(f"<{len(words)}I", *garbled)),
                of_text(" ".join(shuffled)),
            ):
                assert facts(unit)[0] or unit.problems


def test_a_deep_type_needs_no_recursion():
    nested = "".join(f"%t{n + 1} = OpTypeStruct %t{n}\n" for n in range(5000))
    unit = of_text(KERNEL.replace("%packed = ", f"%t0 = OpTypeBool\n{nested}%packed = "))
    assert messages(unit) == []
    assert len(set(map(type_id, unit.named_types))) > 5000


def unmet(unit):
    declared = set(unit.modules[0].capabilities)
    return [r.what for r in unit.requirements if declared.isdisjoint(r.capabilities)]


@pytest.mark.parametrize("text", [KERNEL, SHADER], ids=["kernel", "shader"])
def test_a_capability_is_missed_exactly_when_the_validator_misses_it(text):
    verdicts = []
    for line in ["", *(line for line in text.splitlines() if line.startswith("OpCapability"))]:
        binary = assembled(text.replace(f"{line}\n", "\n"))
        verdicts.append(call("spirv-val", "-", stdin=binary).returncode != 0)
        assert bool(unmet(of_binary(binary))) == verdicts[-1], line
    assert not verdicts[0]
    assert sum(verdicts) >= 3


def test_operands_are_decoded_by_the_grammar():
    instructions = decode(assembled(KERNEL))
    assert named(instructions, "OpEntryPoint").operands[::2] == ["Kernel", "scale"]
    assert named(instructions, "OpStore").operands[2:] == ["Volatile|Aligned", 4]


def test_the_grammar_is_that_of_the_khronos_headers():
    folder = TOOLS / "spirv-headers/include/spirv/unified1"
    if not folder.is_dir():
        missing("spirv-headers")
    assert generate.condensed(folder) == (CHECKOUT / "engine/spirv/grammar.json").read_text()
