"""A kernel has the same facts as source, as LLVM IR and as SPIR-V."""

import pytest
from analysed import Analysed

from support import call, write

SOURCE = """
    int total(global const int *from, int count) {
      int sum = 0;
      for (int i = 0; i < count; i++) sum += from[i];
      return sum;
    }
    void publish(local int *tile, int value) { tile[get_local_id(0)] = value; }

    kernel void reduce(global const int *in, global int *out, local int *tile,
                       global int *idle, int n) {
      publish(tile, total(in, n));
      for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) < s) tile[get_local_id(0)] += tile[get_local_id(0) + s];
      }
      if (!1 && n > 0 && n < 9) *idle = n;
      if (get_local_id(0) == 0) atomic_add(out, tile[0]);
    }

    kernel void guarded(global float4 *points, global float *lengths, global int *flags, int n) {
      if (flags[get_group_id(0)]) barrier(CLK_GLOBAL_MEM_FENCE);
      if (get_global_id(1) >= n) return;
      barrier(CLK_GLOBAL_MEM_FENCE);
      for (int i = get_local_id(0); i < n; i += 64) {
        vstore4(points[i].wzyx, i, lengths);
        barrier(CLK_GLOBAL_MEM_FENCE);
      }
    }
"""
EXPECTED = {
    "reduce": (["r-", "rw", "rw", "--", "--"], [""]),
    "guarded": (["r-", "-w", "r-", "--"], ["", "xy", "y"]),
}
OPTIONS = {"k.ll": ["spir64", "-S", "-emit-llvm"], "k.spv": ["spirv64", "-c"]}


@pytest.mark.parametrize("name", ["k.cl", *OPTIONS])
def test_uses_and_uniformity_are_the_same(name):
    data = write("k.cl", SOURCE).read_bytes()
    if name in OPTIONS:
        data = call("clang-22", "-O0", "-target", *OPTIONS[name], "k.cl", "-o", "-").stdout
    analysed = Analysed(name, data)
    # clang may move a kernel's body to a function that the kernel calls.
    barriers = {
        kernel: sorted(
            analysed.divergence(op)
            for op in analysed.of_kind("barrier")
            if op.function.name.endswith(kernel)
        )
        for kernel in EXPECTED
    }
    assert {
        function.name: ([*map(analysed.use, function.params)], barriers[function.name])
        for function in analysed.unit.functions
        if function.name in EXPECTED
    } == EXPECTED
