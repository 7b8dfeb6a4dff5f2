"""The analyses, on OpenCL C and on what clang makes of it."""

import gc
import random
import time
from functools import cache

import networkx as nx
import pytest
from analysed import Analysed, mappings

from kernvet.engine.analysis import UNSURE, graphs
from kernvet.engine.errors import KernvetError
from support import call

PRELUDE = """
#define B barrier(CLK_LOCAL_MEM_FENCE)
#define X get_local_id(0)
#define Y get_local_id(1)
typedef struct { int id, n; } Pair;
typedef struct { global int *in, *out; } Buffers;
int external(global int *);
int same(int v) { return v; }
int own_id(void) { return Y; }
int pick(int v) { if (v > 3) return 1; return 2; }
void put(int *p, int v) { *p = v; }
int count_of(Pair *p) { return p->n; }
int id_of(Pair *p) { return p->id; }
int down(int v, int w) { return v > 0 ? down(w - 1, v) : 0; }
global int *at(global int *p, int i) { return p + i; }
void set(global int *p) { *p = 1; }
void set_late(global int *p, global int *q, int n) { if (n) set_late(q, p, n - 1); else *p = 1; }
"""
SIGNATURE = "(global int *a, global int *b, local int *l, int n)"

BARRIERS = {
    "B;": "",
    "if (n) B;": "",
    "if (X) B;": "x",
    "if (get_global_id(2) + Y) B;": "yz",
    "if (get_local_id(n)) B;": "xyz",
    "if (get_group_id(0) < get_local_size(0)) B;": "",
    "if (X) a[0] = 1; B;": "",
    "if (X > n) return; B;": "x",
    "if (n && Y) B;": "y",
    "for (int i = 0; i < n; i++) { if (X) a[i] = 1; B; }": "",
    "for (int i = X; i < n; i++) B;": "x",
    "for (int i = 0; i < n; i++) { B; if (Y) break; }": "y",
    "for (int i = 0; i < n; i++) { if (Y) continue; B; }": "y",
    "for (int i = 0; i < n; i++) { B; if (Y) continue; a[i] = 1; }": "",
    "for (int i = 0; i < n; i++) { for (int j = X; j < n; j++) a[j] = 1; B; }": "",
    "int i = 0; while (i < X) i++; if (i) B;": "x",
    "int i = 0; do i++; while (i < Y); if (i > 2) B;": "y",
    "int v = 0; do v = n; while (a[X]); if (v) B;": "",
    "for (;;) { if (X) a[0] = 1; B; }": "",
    "for (;;) { if (X) continue; B; }": "x",
    "if (X) for (;;) a[0] = 1; B;": "x",
    "switch (Y) { case 1: B; break; default: a[0] = 1; }": "y",
    "switch (Y) { case 1: a[1] = 1; break; default: a[0] = 1; } B;": "",
    "if (X) goto in; top: a[0] = 1; in: B; if (n) goto top;": "",
    "int v = 1; if (X) v = 2; if (v == n) B;": "x",
    "int v = 1; if (n) v = 2; if (v == 1) B;": "",
    "int v; if (X) v = 2; else v = 2; if (v == n) B;": "",
    "int v = X; v = n; if (v) B;": "",
    "int v = n; if (0) v = X; if (v) B;": "",
    "l[X] = X; if (l[0]) B;": "",
    "if (a[Y]) B;": "y",
    "if (atomic_inc(a)) B;": "xyz",
    "if (work_group_any(X)) B;": "",
    "if (work_group_reduce_add((int)X)) B;": "",
    "if (work_group_scan_inclusive_add(n)) B;": "xyz",
    "int t[4] = {0, 1, 2, n}; if (t[n]) B;": "",
    "int t[4]; t[n] = Y; if (t[1]) B;": "y",
    "int t[4]; t[n] = 0; if (X) t[n] = 1; if (t[1]) B;": "x",
    "Pair p = {X, n}; if (p.n) B;": "",
    "Pair p = {X, n}, q = p; if (q.n) B;": "",
    "Pair p = {X, n}, q = p; if (q.id) B;": "x",
    "Pair p = {X, n}; if (count_of(&p)) B;": "",
    "Pair p = {X, n}; if (id_of(&p)) B;": "x",
    "int2 v = (int2)(X, Y); if (v.y) B;": "y",
    "a[0] = same(X); if (same(n)) B;": "",
    "if (same(X) + own_id()) B;": "xy",
    "if (pick(X) == 1) B;": "x",
    "int u, v; put(&u, X); put(&v, n); if (v) B;": "",
    "int v; put(&v, Y); if (v) B;": "y",
    "if (down(n, X)) B;": "x",
    "if (external(a)) B;": "?",
}
USES = {
    "a[0] = b[0];": "-w r-",
    "a[0] += n;": "rw --",
    "global int *p = a; for (int i = 0; i < n; i++) *p++ = 0;": "-w --",
    "*(n ? a : b) = 1;": "-w -w",
    "*(global char *)((ulong)a + n) = a == b;": "-w --",
    "Buffers s = {a, b}; *s.out = *s.in;": "r- -w",
    "Buffers s = {a, b}, t = s; *t.out = *t.in;": "r- -w",
    "global int *t[2] = {a, b}; l[0] = *t[n];": "r- r-",
    "set(b);": "-- -w",
    "*at(a, 1) = *at(b, 2);": "-w r-",
    "set_late(a, b, n);": "-w -w",
    "vstore4(vload4(0, a), 0, b);": "r- -w",
    "atomic_add(a, 1);": "rw --",
    "async_work_group_copy(l, a, n, 0); async_work_group_copy(b, l, n, 0);": "r- -w",
    "external(a); l[0] = *a;": "r? --",
    "*(global ulong *)a = (ulong)b;": "-w ??",
    "if (0) a[0] = 1;": "-- --",
}
OTHERS = """
void sync_if(int v) { if (v) B; }
void pass_on(int v) { sync_if(v); }
kernel void callers(int n) { pass_on(n); pass_on(Y); }
void never_called(int v) { if (v) B; }
kernel void images(read_only image2d_t i, write_only image2d_t o,
                   read_only image2d_t s, sampler_t m) {
  write_imagef(o, (int2)(get_image_width(s)), read_imagef(i, m, (int2)(0)));
}
"""
FORMS = {
    "k.cl": (),
    "k.ll": ("-target", "spir64", "-S", "-emit-llvm"),
    "k.spv": ("-target", "spirv64", "-c"),
}


@cache
def analysed(form):
    bodies = enumerate([*BARRIERS, *USES])
    text = PRELUDE + "".join(f"kernel void k{n}{SIGNATURE} {{ {b} }}\n" for n, b in bodies) + OTHERS
    if not FORMS[form]:
        return Analysed(form, text)
    flags = "-x", "cl", "-cl-std=CL2.0", "-O0", "-w", *FORMS[form]
    compiled = call("clang-22", *flags, "-", "-o", "-", stdin=text.encode())
    assert not compiled.returncode, compiled.stderr.decode()
    return Analysed(form, compiled.stdout)


def name_of(function):
    """clang puts a kernel's body into a function of its own."""
    return function.name.removeprefix("__clang_ocl_kern_imp_")


@pytest.mark.parametrize("form", FORMS)
def test_what_a_barrier_depends_on(form):
    facts = analysed(form)
    found = {name_of(op.function): facts.divergence(op) for op in facts.of_kind("barrier")}
    assert {body: found[f"k{n}"] for n, body in enumerate(BARRIERS)} == BARRIERS
    assert (found["sync_if"], found["never_called"]) == ("y", "")


@pytest.mark.parametrize("form", FORMS)
def test_what_a_parameter_is_used_for(form):
    facts = analysed(form)
    uses = {f.name: [facts.use(p) for p in f.params] for f in facts.unit.functions}
    found = {body: " ".join(uses[f"k{n}"][:2]) for n, body in enumerate(USES, len(BARRIERS))}
    assert found == USES
    assert uses["images"] == ["r-", "-w", "--", "--"]
    assert uses["external"] == ["??"]


def test_constants_pass_through_variables():
    facts = Analysed(
        "k.cl",
        """
        void use(long);
        void f(int n) {
          int a = 6, b = a * 7, c = 1, d = 3;
          uint u = -1;
          for (int i = 0; i < n; i++) c += d;
          use(b); use(-b / 5); use((char)(b + 100)); use(u); use(d); use(c); use(b / (a - 6));
        }
        """,
    )
    found = [facts.constant(op, 0) for op in facts.of_kind("call")]
    assert found == [42, -8, -114, 2**32 - 1, 3, None, None]


def test_a_load_has_the_stores_that_reach_it_as_inputs():
    facts = Analysed(
        "k.cl",
        """
        int f(int n) {
          int v = 1;
          v = 2;
          if (n)
            v = 3;
          int t[2];
          t[n] = 4;
          return v +
            t[1];
        }
        """,
    )
    stores = {
        op.place.line: sorted(i.place.line for i in facts.inputs(op) if facts.kind(i) == "store")
        for op in facts.of_kind("load")
    }
    assert (stores[8], stores[9]) == ([3, 5], [7])


def test_an_access_names_its_memory_if_that_is_certain():
    facts = Analysed(
        "k.cl",
        """
        kernel void k(global int *a, global int *b, int n) {
          local int t[4];
          a[n] = 1; *(t + n) = 1; *(n ? a : b) = 1;
        }
        """,
    )
    stores = facts.of_kind("store")
    assert [facts.accessed(op) for op in stores] == [
        facts.unit.functions[0].params[0],
        facts.unit.variables[0],
        UNSURE,
    ]
    assert [facts.accessed_pointer(op).space for op in stores] == ["global", "local", "global"]


def test_a_rules_file_can_say_what_a_builtin_does():
    text = "kernel void k() { if (get_group_id(0)) barrier(0); }"

    def divergence(key):
        table = {"builtin_varies_with": mappings()["builtin_varies_with"] | {key: ("z",)}}
        facts = Analysed("k.cl", text, table)
        return facts.divergence(*facts.of_kind("barrier"))

    assert divergence("get_group_.*") == "z"
    with pytest.raises(KernvetError, match=r"'get_\(' is not a regular expression"):
        divergence("get_(")


def test_the_graph_algorithms_agree_with_networkx():
    for seed in range(200):
        graph = nx.gnm_random_graph(12, random.Random(seed).randrange(30), seed, directed=True)
        graph.add_edge("entry", 0)
        found = graphs.components(graph, graph.successors)
        assert set(map(frozenset, found)) == set(
            map(frozenset, nx.strongly_connected_components(graph))
        )
        order = graphs.reverse_postorder("entry", graph.successors)
        predecessors = graphs.reversed_edges({node: graph[node] for node in order})
        dominator = graphs.immediate_dominators(order, predecessors)
        assert {"entry": "entry"} | nx.immediate_dominators(graph, "entry") == (
            {"entry": "entry"} | dominator
        )
        frontiers = graphs.dominance_frontiers(dominator, predecessors)
        assert {n: set(f) for n, f in frontiers.items()} == nx.dominance_frontiers(graph, "entry")


def chain(size):
    helpers = (
        f"int h{n + 1}(global int *p, int v) {{ return h{n}(p + 1, v) + 1; }}" for n in range(size)
    )
    kernels = (
        f"kernel void k{n}(global int *p) {{ if (h{size}(p, get_local_id(0))) barrier(0); }}"
        for n in range(size)
    )
    first = "int h0(global int *p, int v) { if (v) barrier(0); return *p = v; }"
    return "\n".join([first, *helpers, *kernels])


def early_returns(size):
    steps = (f"if (p[{n}]) v++; if (v == {n}) return;" for n in range(size))
    body = " ".join(["int v = get_local_id(0);", *steps, "*p = v; barrier(0);"])
    return f"kernel void k(global int *p) {{ {body} }}"


@pytest.mark.parametrize("program", [chain, early_returns])
def test_time_grows_with_size_and_no_depth_is_too_great(program, request):
    gc.disable()  # As in a worker.
    request.addfinalizer(gc.enable)

    def seconds(size):
        facts = Analysed("k.cl", program(size))
        start = time.process_time()
        assert {facts.divergence(op) for op in facts.of_kind("barrier")} == {"x"}
        assert all(facts.is_written(f.params[0]) is True for f in facts.unit.functions)
        return time.process_time() - start

    assert seconds(1000) < 30 * seconds(100)
