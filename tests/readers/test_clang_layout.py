"""Each thing that `syntax.py` reads from clang's own nodes, so that another layout fails here."""

from pathlib import Path

import pytest

from kernvet.engine.ir.build import NO_SETTINGS
from kernvet.engine.readers.cuda.preamble import preamble_for
from kernvet.engine.readers.cuda.target import Target
from kernvet.engine.readers.cuda.translation import CudaTranslation
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c import syntax
from kernvet.engine.readers.opencl_c.libclang import Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed
from kernvet.engine.readers.opencl_c.translation import Translation


def opencl(statements):
    path = Path("/k.cl")
    text = f"void f(int i, int4 v) {{ {statements} }}"
    return Translation(path, {str(path): text.encode()}, NO_SETTINGS, "CL3.0")


def translated(text):
    target, options = preamble_for(Target("sm_80"))
    return CudaTranslation(Path("/k.cu"), text.encode(), NO_SETTINGS, target, options)


def cuda(statements, head="__device__"):
    text = f"""
        struct S {{ __device__ ~S(); __device__ int operator+(int); }};
        __device__ void g(int = 1); __global__ void k();
        template <int N> {head} void f(int i, S &s) {{ {statements} }}
        template {head} void f<7>(int, S &);"""
    return translated(text)


def nodes(translation, kind=None):
    function = [each for each in translation.declarations() if clang.name(each) == "f"][-1]
    cursors = [cursor for cursor, _ in clang.descendants(function)]
    return [Syntax(c.kind, c, []) for c in cursors if kind in (None, c.kind)]


CLASSES = {
    "IMPLICIT": (opencl, "long l = i;"),
    "SWIZZLE": (opencl, "v.xy;"),
    "DESIGNATED": (opencl, "int a[] = {[1] = 2};"),
    "CHOICE": (opencl, "__builtin_choose_expr(1, 2, 3);"),
    "AS_TYPE": (opencl, "as_float(1);"),
    "SHORT_CONDITIONAL": (opencl, "1 ?: 2;"),
    "TEMPORARY": (cuda, "const int &r = 1;"),
    "CLEANUPS": (cuda, "S();"),
    "BOUND": (cuda, "S();"),
    "TEMPLATE_ARGUMENT": (cuda, "N;"),
    "OPERATOR_CALL": (cuda, "s + 1;"),
    "KERNEL_CALL": (cuda, "k<<<1, 1>>>();"),
    "FUNCTION_NAME": (cuda, "__func__;"),
    "ZERO": (cuda, "int();"),
    "DEFAULT_ARGUMENT": (cuda, "g();"),
}


@pytest.mark.parametrize("name", [name for name in vars(Unexposed) if name.isupper()])
def test_each_class_is_that_of_its_construct(name):
    def classes(translation):
        with translation:
            assert not translation.errors
            return {syntax.class_of(n.cursor) for n in nodes(translation) if n.is_expression}

    parse, statement = CLASSES[name]
    assert getattr(Unexposed, name) in classes(parse(statement)) - classes(parse("1 + 1;"))


def test_only_a_truth_value_for_a_vector_makes_a_mask():
    for statement, count in ("bool b; v = b;", 1), ("bool b; i = b; v = i; float x = i;", 0):
        with opencl(statement) as translation:
            assert sum(map(syntax.makes_mask, nodes(translation, Node.UNEXPOSED))) == count


def test_a_swizzle_has_its_name():
    with opencl("v.wzy; v.lo; v.s0123;") as translation:
        hidden = nodes(translation, Node.UNEXPOSED)
        swizzles = [node for node in hidden if syntax.class_of(node.cursor) == Unexposed.SWIZZLE]
        assert [*map(syntax.accessor, swizzles)] == ["wzy", "lo", "s0123"]


@pytest.mark.parametrize("head", ["1;;", ";1;", ";;1", "1;;1", ";;"])
def test_a_loop_has_the_parts_that_are_written(head):
    with opencl(f"for ({head}) {{}}") as translation:
        [loop] = syntax.tree_of(translation.declarations()[-1]).root.children[-1].children
        parts = [part is not None for part in syntax.loop_parts(loop)]
    assert parts == [*map(bool, head.split(";")), True]


def test_the_bits_of_an_expression():
    with cuda("i = 1; 1 + 1;") as translation:
        sums = nodes(translation, Node.BINARY)
        assert [*map(syntax.is_object, sums)] == [True, False]
        assert not any(
            syntax.is_dependent(s.cursor) or syntax.contains_errors(s.cursor) for s in sums
        )
    with translated("void f(int i) { i + missing(i); }") as translation:
        broken = nodes(translation, Node.BINARY)[0].cursor
        assert syntax.contains_errors(broken) and syntax.is_dependent(broken)


def test_the_bits_of_an_if():
    with cuda("if (i) ; else ; if constexpr (N) ; if (i; i) ; if (int j = i) ;") as translation:
        found = [
            (syntax.is_constexpr_if(n), syntax.has_init(n)) for n in nodes(translation, Node.IF)
        ]
    assert found == [(False, False), (True, False), (False, True), (False, False)]


def test_launch_bounds_have_their_argument():
    with cuda("", "__global__ __noinline__ __launch_bounds__(N * 2, 3)") as translation:
        bounds = [syntax.most_threads(n.cursor) for n in nodes(translation, Node.OTHER_ATTRIBUTE)]
        assert [clang.number(bound) for bound in bounds if bound] == [14]
