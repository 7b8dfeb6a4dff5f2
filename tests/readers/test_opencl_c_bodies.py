"""The ops and instructions of OpenCL C functions."""

import gc
import random
import weakref

import networkx
import numpy as np
import pytest
from body_evaluator import Machine

from kernvet.engine.ir.body import Opcode, Step
from support import CHECKOUT, corpus, read_unit, write

ENDS = {Opcode.JUMP, Opcode.BRANCH, Opcode.SWITCH, Opcode.RETURN, Opcode.UNREACHABLE}
BLOCKLESS = {Opcode.PARAM, Opcode.CONSTANT, Opcode.VARIABLE, Opcode.UNDEFINED}
INTEGERS = CHECKOUT / "tests/programs/integers.cl"
ITEMS = 12

pytestmark = pytest.mark.filterwarnings("ignore:Non-empty compiler output")


def read(text):
    return read_unit(write("k.cl", text).absolute(), "opencl-c")


def instructions(unit, *opcodes, function=-1):
    blocks = unit.bodies.body(unit.functions[function]).blocks
    return [i for block in blocks for i in block.instructions if i.opcode in opcodes]


def check(unit):
    """All that `ir/body.py` and `Bodies` promise."""
    lists = unit.functions, unit.variables, unit.calls, unit.problems, unit.named_types
    lengths = list(map(len, lists))
    bodies = {f: unit.bodies.body(f) for f in unit.functions if f.has_body}
    seen = {None}
    for op in unit.bodies.ops():
        assert op.parent in seen
        assert op.end is None or op.end > op.place[:2]
        assert tuple(o.type for o in bodies[op.function].operands[op]) == op.operand_types
        seen.add(op)
    assert seen == {None}.union(*map(check_body, bodies.values()))
    assert lengths == list(map(len, lists))


def check_body(body):
    graph = networkx.DiGraph({block: list(block.successors) for block in body.blocks})
    assert len(graph) == len(body.blocks)
    assert not graph.in_degree(body.blocks[0])
    dominators = networkx.immediate_dominators(graph, body.blocks[0]) | {body.blocks[0]: None}
    places = {i: (b, n) for b in body.blocks for n, i in enumerate(b.instructions)}

    def is_available(value, block, position):
        if value not in places:
            return value.opcode in BLOCKLESS
        home, at = places[value]
        if home is block or block not in dominators:
            return home is not block or at < position
        while block and block is not home:
            block = dominators[block]
        return block is home

    by_op = {}
    for step, (block, position) in places.items():
        by_op.setdefault(step.op, []).append(step)
        assert (step.opcode in ENDS) == (step is block.instructions[-1])
        if step.opcode is Opcode.PHI:
            assert set(step.detail) == set(graph.predecessors(block))
            uses = zip(step.args, step.detail, strict=True)
            assert all(is_available(arg, b, len(b.instructions)) for arg, b in uses)
        else:
            assert all(is_available(arg, block, position) for arg in step.args)
        if step.opcode in (Opcode.BRANCH, Opcode.SWITCH):
            assert step.args[0] in body.operands[step.op]
    for block in body.blocks:
        last = block.instructions[-1]
        counts = {Opcode.JUMP: 1, Opcode.BRANCH: 2, Opcode.SWITCH: len(last.detail or ()) + 1}
        assert len(block.successors) == counts.get(last.opcode, 0)
    for op in by_op.keys() - {None}:
        assert not {Opcode.LOAD, Opcode.STORE} <= {step.opcode for step in by_op[op]}
        assert set(op.result_types) <= {step.type for step in by_op[op]}
    return by_op.keys()


def test_other_projects_bodies_are_well_formed():
    for path in corpus("*.cl", "."):
        unit = read_unit(path, "opencl-c")
        if unit.bodies:
            check(unit)


def assert_agrees_with_device(path):
    import pyopencl as cl

    unit = read_unit(path.absolute(), "opencl-c")
    assert not unit.problems
    check(unit)
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, path.read_text()).build("-w -cl-opt-disable")
    numbers = np.random.default_rng(1).integers(-(2**31), 2**31, (ITEMS, 16), np.int32)
    numbers[::2] >>= 27
    flags = cl.mem_flags.COPY_HOST_PTR
    for kernel in program.all_kernels():
        expected = np.zeros((ITEMS, 16), np.int64)
        buffers = [cl.Buffer(context, flags, hostbuf=array) for array in (numbers, expected)]
        machine = Machine(unit.bodies)
        pointers = [machine.allocate(array.tobytes()) for array in (numbers, expected)]
        kernel(queue, (ITEMS,), None, *buffers)
        cl.enqueue_copy(queue, expected, buffers[1])
        function = next(f for f in unit.functions if f.name == kernel.function_name)
        for machine.global_id in range(ITEMS):
            machine.call(function, pointers)
        actual = np.frombuffer(machine.read(pointers[1], expected.nbytes), np.int64)
        assert expected.any()
        np.testing.assert_array_equal(actual.reshape(ITEMS, 16), expected, function.name)


@pytest.mark.usefixtures("opencl")
def test_bodies_compute_what_a_device_does():
    assert_agrees_with_device(INTEGERS)


def random_kernel(seed):
    """Without optimisation the device wraps signed numbers, and no divisor here is 0 or -1."""
    choice = random.Random(seed).choice
    types = ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
    operators = ["+", "-", "*", "&", "|", "^", "<<", ">>"]

    def expression(depth):
        if not depth:
            return choice([*(f"{t}_" for t in types), "3", "200u", "-70000L"])
        a, b, c = (expression(choice(range(depth))) for _ in range(3))
        comparison = choice(["<", "<=", ">", ">=", "==", "!=", "&&", "||"])
        forms = [f"{a} {choice(operators)} {b}", f"{a} {comparison} {b}", f"{a} ? {b} : {c}"]
        forms += [f"{a} {choice('/%')} (({b} & 63) + 1)", f"{choice('-~!')} {a}"]
        return f"({choice([*forms, forms[0], f'({choice(types)}) {a}'])})"

    lines = [f"{t} {t}_ = in[16 * get_global_id(0) + {i}];" for i, t in enumerate(types)]
    for index in range(16):
        lines.append(f"{choice(types[1:])}_ {choice(operators)}= {expression(3)};")
        lines.append(f"out[16 * get_global_id(0) + {index}] = {expression(4)};")
    return f"kernel void k{seed}(global int *in, global long *out) {{ {' '.join(lines)} }}\n"


@pytest.mark.usefixtures("opencl")
def test_random_expressions_compute_what_a_device_does():
    assert_agrees_with_device(write("k.cl", "".join(map(random_kernel, range(3)))))


def test_each_occurrence_is_an_op_with_its_text():
    line = "void f(global int *a, int i) { if (i) a[i] += abs(i); else return; }"
    ops = read(line).bodies.ops()
    assert [
        (op.name, line[op.place.column - 1 : op.end[1] - 1], op.parent and op.parent.name, op.attrs)
        for op in ops
    ] == [
        ("cl.if", "if (i) a[i] += abs(i); else return", None, {}),
        ("cl.value", "i", "cl.if", {}),
        ("cl.binary", "a[i] += abs(i)", "cl.if", {"operator": "+="}),
        ("cl.index", "a[i]", "cl.binary", {}),
        ("cl.value", "a", "cl.index", {}),
        ("cl.value", "i", "cl.index", {}),
        ("cl.value", "a[i]", "cl.binary", {}),
        ("cl.call", "abs(i)", "cl.binary", {"callee": "abs"}),
        ("cl.value", "i", "cl.call", {}),
        ("cl.return", "return", "cl.if", {}),
    ]


def test_a_store_to_lanes_touches_no_others():
    unit = read("void f(global int4 *v) { v[1].y = 1; v[2].xyz = 2; v[3].hi.y++; }")
    machine = Machine(unit.bodies)
    machine.call(unit.functions[0], [machine.allocate(bytes(64))])
    assert machine.stores == [(64 + offset, 4) for offset in (20, 32, 36, 40, 60)]


def test_only_an_array_has_an_extent():
    unit = read("""
        kernel void k(global float a[8], global float (*rows)[5], int i) {
            local short tile[3][7];
            tile[i][i] = a[i] + rows[i][i];
        }
    """)
    steps = [offset.detail for offset in instructions(unit, Opcode.OFFSET)]
    assert steps == [Step(14, 3), Step(2, 7), Step(4), Step(20), Step(4, 5)]


def test_calls_name_what_the_unit_has():
    unit = read("""
        global int counter;
        int helper(void);
        kernel void k(void) { barrier(CLK_LOCAL_MEM_FENCE); atomic_add(&counter, helper()); }
    """)
    barrier, call, atomic = instructions(unit, Opcode.CALL, Opcode.BUILTIN)
    assert (barrier.detail, atomic.detail) == ("barrier", "atomic_add")
    assert call.detail is unit.functions[0]
    address = atomic.args[0]
    while address.opcode is Opcode.CAST:
        [address] = address.args
    assert address.detail is unit.variables[0]


def test_a_constant_table_is_not_stored_to():
    unit = read("kernel void k(global int *p) { constant int t[2] = {1, 2}; *p = t[*p]; }")
    assert [store.op.name for store in instructions(unit, Opcode.STORE)] == ["cl.binary"]


@pytest.mark.parametrize(
    ("before", "statement"),
    [
        ("", "n = MISSING;"),
        ("", "missing(p);"),
        ("", "MISSING x = n; p[x] = 1;"),
        ("", "if (n) { n = = 1; }"),
        ("", "for (int i = 0; i < MISSING; i++) p[i] = 0;"),
        ("", "switch (n) { case MISSING: n = 1; }"),
        ("", "goto nowhere;"),
        ("", "break;"),
        ("", '__asm__("" : "=r"(n));'),
        ("", "int (^block)(void) = ^{ return *p = 1; };"),
        ("struct S { MISSING m; };", "((global struct S *)p)->m = 1;"),
        ("constant MISSING c = 1;", "*p = c;"),
    ],
)
def test_what_clang_drops_is_unknown(before, statement):
    unit = read(f"""
        void whole(global int *p) {{ *p = 1; }}
        {before}
        void f(global int *p, int n) {{ {statement} }}
    """)
    check(unit)
    assert not instructions(unit, Opcode.UNKNOWN, function=0)
    assert {unknown.op.understood for unknown in instructions(unit, Opcode.UNKNOWN)} == {False}


def test_dropped_code_may_change_the_variables_before_it():
    unit = read("int f(void) { int x = 1; x = = 2; return x; }")
    *_, store, unknown, load = instructions(unit, Opcode.STORE, Opcode.UNKNOWN, Opcode.LOAD)
    assert store.args[0] is load.args[0]
    assert (unknown.opcode, unknown.args) == (Opcode.UNKNOWN, [load.args[0]])


def test_damaged_code_is_well_formed():
    words, choices = INTEGERS.read_text().split(" "), random.Random(0)
    for _ in range(12):
        check(read(" ".join(word for word in words if choices.random() > 0.01)))


@pytest.mark.parametrize(
    "statement",
    ["return n" + " + n" * 3000 + ";", "if (n) n++;" + " else if (n) n++;" * 1000],
    ids=["sum", "else-if"],
)
def test_depth_is_no_limit(statement):
    unit = read(f"int f(int n) {{ {statement} }}")
    assert len(instructions(unit, Opcode.ADD)) > 1000


def test_clang_is_freed_even_if_nobody_closes_it():
    closed, forgotten = read("void f(void) {}"), read("void f(void) {}")
    closed.bodies.close()
    with pytest.raises(ValueError, match="closed"):
        closed.bodies.ops()
    gc.disable()
    try:
        bodies = weakref.ref(forgotten.bodies)
        del forgotten
        assert bodies() is None
    finally:
        gc.enable()
