"""Time our kernels beside the same in OpenCL C, and `emit` beside MLIR's own tools.

KERNVET_DEVICE chooses the device.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import Cost, measure, medians

import kernvet

KERNELS = Path(__file__).with_name("kernels")
PIPELINE = (
    "builtin.module(convert-gpu-to-spirv{use-64bit-index=true},"
    "gpu.module(spirv.module(spirv-lower-abi-attrs,spirv-update-vce)))"
)
UPSTREAM = f"""set -o pipefail; mlir-opt-22 --pass-pipeline='{PIPELINE}' "$0" |
    sed -n '/^    spirv.module/,/^    }}/p' |
    mlir-translate-22 --no-implicit-module --serialize-spirv -o "$0.spv" """


class Row(NamedTuple):
    work: str
    ours: float
    """In seconds, as is `theirs`."""
    theirs: float
    beside: str


class Launch(NamedTuple):
    args: list[Any]
    grid: tuple[int, ...]
    block: tuple[int, ...]


def launches() -> dict[str, Launch]:
    rng, n = np.random.default_rng(0), 1 << 22

    def floats(*shape: int) -> Any:
        return rng.random(shape, np.float32)

    return {
        "saxpy": Launch([2.0, floats(n), floats(n), n], (n // 256,), (256,)),
        "matmul": Launch([floats(512, 512) for _ in range(3)], (32, 32), (16, 16)),
        "reduction": Launch([floats(n), floats(n // 256)], (n // 256,), (256,)),
        "all_reduce": Launch([floats(n), floats(n // 256)], (n // 256,), (256,)),
        "stencil": Launch([floats(2050, 2050), floats(2048, 2048)], (32, 512), (64, 4)),
    }


def kernel_rows(repeats: int = 40) -> Iterator[Row]:
    """The least time by the device's clock. The two take turns, and each goes first as often.

    OpenCL C 1.2 has no `all_reduce`, so that stands beside the tree of `reduction`.
    """
    for name, (args, grid, block) in launches().items():
        names = {"same.mlir": name, "same.cl": name.replace("all_reduce", "reduction")}
        pair = [kernvet.build(KERNELS / file, own, db=":memory:") for file, own in names.items()]
        ours, theirs = (kernel(*args, grid=grid, block=block).arrays for kernel in pair)
        for index, array in ours.items():
            np.testing.assert_allclose(array, theirs[index], rtol=1e-5)
        times: tuple[list[float], list[float]] = [], []
        for turn in range(repeats):
            for side in turn % 2, 1 - turn % 2:
                times[side].append(pair[side](*args, grid=grid, block=block).seconds)
        first, second = map(min, times)
        yield Row(name, first, second, f"OpenCL C on {pair[0].device}")


def generated_kernel(number: int) -> str:
    """Some 40 ops, with a loop and a branch, all of which MLIR's own lowering takes."""
    rng = random.Random(number)
    size = rng.randrange(64, 4096)
    type_, values, lines = f"memref<{size}xf32>", ["%x", "%y", "%acc"], []
    for index in range(rng.randrange(15, 45)):
        a, b = rng.choice(values[-4:]), rng.choice(values)
        op = rng.choice(
            [
                f"arith.{rng.choice(['addf', 'subf', 'mulf', 'divf'])} {a}, {b}",
                f"arith.{rng.choice(['addf', 'mulf'])} {b}, {a}",
                f"arith.negf {a}",
                f"arith.constant {rng.uniform(-9, 9):.4f}",
            ]
        )
        lines.append(f"%v{index} = {op} : f32")
        values.append(f"%v{index}")
    body = "\n          ".join(lines)
    return f"""module attributes {{gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Kernel, Addresses, Int64], []>, #spirv.resource_limits<>>}} {{
  gpu.module @kernels {{
    gpu.func @k{number}(%in: {type_}, %out: {type_}, %turns: index) kernel
        attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<>}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = arith.constant {size} : index
      %i = gpu.global_id x
      %inside = arith.cmpi ult, %i, %size : index
      scf.if %inside {{
        %x = memref.load %in[%i] : {type_}
        %y = memref.load %out[%i] : {type_}
        %result = scf.for %k = %c0 to %turns step %c1 iter_args(%acc = %y) -> f32 {{
          {body}
          scf.yield {values[-1]} : f32
        }}
        memref.store %result, %out[%i] : {type_}
      }}
      gpu.return
    }}
  }}
}}
"""


def emit_row(count: int = 200, repeats: int = 3, jobs: int = 2) -> Row:
    """Whole processes, one file a kernel. Ours starts with no database, and audits them too."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = Path(scratch), [f"k{number}.mlir" for number in range(count)]
        for number, name in enumerate(names):
            (folder / name).write_text(generated_kernel(number))
        (folder / "names").write_text("\n".join(names))

        def ours() -> Cost:
            with tempfile.TemporaryDirectory() as out:
                command = [Path(sys.executable).with_name("kernvet"), "emit", ".", "-o", out]
                cost = measure([*command, "--db", f"{out}/db", "--jobs", str(jobs)], folder, [0])
                assert len(list(Path(out).glob("*.spv"))) == count
                return cost

        def theirs() -> Cost:
            command = ["xargs", "-a", "names", f"-P{jobs}", "-n1", "bash", "-c", UPSTREAM]
            return measure(command, folder, [0])

        ours()  # Compiles the bytecode.
        first, second = medians(repeats, ours, theirs)
    return Row(f"`emit`, {count} kernels", first, second, "mlir-opt-22 and mlir-translate-22")


def main() -> None:
    print("| Work | kernvet | Beside | Its time | Ratio |\n|---|---|---|---|---|")
    for row in (*kernel_rows(), emit_row()):
        times = [f"{seconds * 1000:,.2f} ms" for seconds in (row.ours, row.theirs)]
        ratio = row.ours / row.theirs
        print(f"| {row.work} | {times[0]} | {row.beside} | {times[1]} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
