"""Ops whose accesses are not where, or when, a plain load or store would put them."""

import kernvet
from support import write

TILE = "memref<64xindex, #gpu.address_space<workgroup>>"
ROWS = "memref<2x128xindex, #gpu.address_space<workgroup>>"
KERNEL = f"""
gpu.func @NAME() workgroup(%tile: {TILE}, %rows: {ROWS}) kernel
    attributes {{known_block_size = array<i32: BLOCK>}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %x = gpu.thread_id x
  %y = gpu.thread_id y
  %twice = arith.addi %x, %x : index
  %square = vector.broadcast %x : index to vector<2x2xindex>
  BODY
  gpu.return
}}"""
FILL = f"memref.store %i, %tile[%i] : {TILE}"
MIRROR = f"%j = arith.subi %c63, %i : index\n %v = memref.load %tile[%j] : {TILE}"


def forall(*bodies):
    return "\n".join(
        f"scf.forall (%i) in (64) {{\n{b}\n}} {{mapping = [#gpu.thread<x>]}}" for b in bodies
    )


KERNELS = {
    "two_loops": ("64, 1, 1", forall(FILL, MIRROR)),
    "racy_one_loop": ("64, 1, 1", forall(f"{FILL}\n{MIRROR}")),
    "unmapped_axis": ("8, 8, 1", forall(f"memref.store %y, %tile[%i] : {TILE}")),
    "square": ("64, 1, 1", f"vector.store %square, %rows[%c0, %twice] : {ROWS}, vector<2x2xindex>"),
    "affine_square": (
        "64, 1, 1",
        f"affine.vector_store %square, %rows[0, symbol(%twice)] : {ROWS}, vector<2x2xindex>",
    ),
    "racy_square": (
        "64, 1, 1",
        f"vector.store %square, %rows[%c0, %x] : {ROWS}, vector<2x2xindex>",
    ),
    "racy_second_row": (
        "64, 1, 1",
        f"vector.store %square, %rows[%c0, %twice] : {ROWS}, vector<2x2xindex>\n"
        f"%v = memref.load %rows[%c1, %c0] : {ROWS}",
    ),
}


def test_only_real_races_are_found():
    kernels = (
        KERNEL.replace("NAME", name).replace("BLOCK", block).replace("BODY", body)
        for name, (block, body) in KERNELS.items()
    )
    report = kernvet.audit(write("k.mlir", f"gpu.module @m {{{''.join(kernels)}\n}}"))
    assert [(f.rule, f.message.split(",")[0]) for f in report.findings] == [
        ("data-race", f"in {name}") for name in KERNELS if name.startswith("racy")
    ]
    assert not report.undecided
