"""Times kernvet beside the native tools, as whole processes, and prints a Markdown table."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, count
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

from timing import Command, Cost, measure, medians
from trees import Tree, generated_tree, real_tree, whole_tree

from kernvet.engine.readers.cuda.target import OWN_HEADERS

KERNVET = Path(sys.executable).with_name("kernvet")
TOOLS = Path(os.environ.get("KERNVET_TOOLS", Path.home() / ".cache/kernvet-tools"))
HERE = Path(__file__).absolute().parent

MLIR_OPT = ("mlir-opt-22",)
CLANG = ("clang-22", "-fsyntax-only", "-x", "cl")
CLANG_CUDA = (
    "clang-22",
    "-fsyntax-only",
    "--cuda-device-only",
    "--offload-arch=sm_80",
    "-nogpulib",
)
BODY_RULES = ("divergent-barrier", "data-race", "out-of-bounds")
CUDA = "/usr/local/cuda"
SHARED_FOLDERS = ("common", "Common", "inc", "include", "src")
"""clang would stop at the first header that it does not find."""
SPIRV_VAL = ("spirv-val",)
UNIFORMITY = (
    "sh",
    "-c",
    'clang-22 -x cl --target=amdgcn-amd-amdhsa -nogpulib -O1 -c -emit-llvm -o - "$0"'
    " | opt-22 -passes='print<uniformity>' -disable-output",
)
"""What LLVM offers for finding divergent barriers."""


class Row(NamedTuple):
    work: str
    input: str
    kernvet: str
    beside: str = ""
    result: str = ""


@dataclass
class Bench:
    sources: Sequence[Path]
    scratch: Path
    repeats: int
    jobs: int
    postgres: str | None

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def warm(self, tree: Tree, command: Command = (KERNVET, "audit")) -> Cost:
        return measure(command, tree.folder)

    def cold(self, tree: Tree, command: Command = ()) -> Cost:
        shutil.rmtree(tree.folder / ".kernvet", ignore_errors=True)
        return measure(command or (KERNVET, "audit", f"--jobs={self.jobs}"), tree.folder)

    def peer(self, tree: Tree, peer: Sequence[str]) -> Cost:
        """xargs gives 123 if the peer rejects a file."""
        name, *options = peer
        command = shutil.which(name, path=TOOLS / "spirv-tools/bin") or name, *options
        listing = self.scratch / "files"
        listing.write_bytes(b"\0".join(map(bytes, survived(command, tuple(tree.files)))))
        xargs = "xargs", "-0", "-a", listing, f"-P{self.jobs}", "-n1"
        return measure([*xargs, *command], tree.folder, statuses=(0, 123))


@cache
def survived(command: tuple[str, ...], files: tuple[Path, ...]) -> list[Path]:
    """The files on which a peer does not crash. xargs would stop there, and may not say so."""

    def ends_well(file: Path) -> bool:
        run = subprocess.run([*command, file], stdout=DEVNULL, stderr=DEVNULL, check=False)
        return 0 <= run.returncode < 126

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(compress(files, pool.map(ends_well, files)))


def against(work: str, tree: Tree, ours: float, peer: str, theirs: float) -> Row:
    ratio = f"{theirs / ours:.{1 if theirs > ours else 2}f}x as fast"
    return Row(work, tree.description, f"{ours:.2f} s", f"`{peer}` {theirs:.2f} s", ratio)


def cold(kind: str, least: int, peer: Sequence[str], bench: Bench) -> Iterator[Row]:
    tree = real_tree(bench.sources, bench.folder(), kind, least)
    ours, theirs = medians(bench.repeats, lambda: bench.cold(tree), lambda: bench.peer(tree, peer))
    yield against("cold audit", tree, ours, peer[0], theirs)


def opencl(bench: Bench) -> Iterator[Row]:
    tree = real_tree(bench.sources, bench.folder(), "OpenCL C", 500)
    unsearched = [KERNVET, "audit", f"--jobs={bench.jobs}"]
    unsearched += [f"--ignore={rule}" for rule in BODY_RULES]
    whole, partly, clang, llvm = medians(
        bench.repeats,
        partial(bench.cold, tree),
        partial(bench.cold, tree, unsearched),
        partial(bench.peer, tree, CLANG),
        partial(bench.peer, tree, UNIFORMITY),
    )
    yield against("cold audit", tree, whole, CLANG[0], clang)
    yield against("cold audit", tree, whole, "clang-22 -O1, opt-22", llvm)
    yield against("without barriers, races and bounds", tree, partly, CLANG[0], clang)


def cuda(bench: Bench) -> Iterator[Row]:
    """clang gets the toolkit in CUDA_HOME, and kernvet first none and then the same."""
    tree, toolkit = (
        whole_tree(bench.sources, bench.folder(), ".cu"),
        os.environ.get("CUDA_HOME", CUDA),
    )
    headers = {
        path.parent for path in tree.folder.rglob("*.h") if path.parent.name in SHARED_FOLDERS
    }
    peer = [*CLANG_CUDA, f"--cuda-path={toolkit}", f"-I{toolkit}/include/cccl"]
    # clang's wrapper includes this, and only a toolkit with cuRAND has it.
    (bench.scratch / "curand_mtgp32_kernel.h").touch()
    # After a header that is missing, clang reads no more of them and instantiates nothing.
    (bench.scratch / "cublasLt.h").write_text("#include <cublas_v2.h>\n")
    peer += [f"-idirafter{OWN_HEADERS}", "-D__KERNVET_TOOLKIT__", "-ferror-limit=0"]
    peer += [f"-I{folder}" for folder in (*sorted(headers), bench.scratch)]
    peer += ["-Xclang", "-target-sdk-version=12.0"]
    for work, home in ("no toolkit", os.devnull), ("NVIDIA's headers", toolkit):
        audit = "env", f"CUDA_HOME={home}", KERNVET, "audit", f"--jobs={bench.jobs}"
        (seconds, megabytes), theirs = bench.cold(tree, audit), bench.peer(tree, peer).seconds
        row = against(f"cold audit, {work}", tree, seconds, peer[0], theirs)
        yield row._replace(result=f"{row.result}, {megabytes:.0f} MB a process")


def warm(bench: Bench) -> Iterator[Row]:
    tree, numbers = real_tree(bench.sources, bench.folder(), "MLIR", 3000), count(100)
    edited = [path for path in tree.files if b"gpu.launch_func" in path.read_bytes()] or tree.files

    def after_a_file() -> Cost:
        number = next(numbers)
        with edited[number % len(edited)].open("a") as file:
            file.write(f"\nfunc.func private @added(memref<{number}xf32>)\n")
        return bench.warm(tree)

    def after_a_rule() -> Cost:
        rule = f"for: k in kernels, require: len(k.params) < {next(numbers)}, message: too many"
        (tree.folder / "kernvet.yaml").write_text(f"rules:\n  few-params: {{{rule}}}\n")
        return bench.warm(tree)

    after_a_rule()
    runs = {
        "again, nothing changed": lambda: bench.warm(tree),
        "again, one file changed": after_a_file,
        "again, one rule changed": after_a_rule,
    }
    theirs, *ours = medians(bench.repeats, lambda: bench.peer(tree, MLIR_OPT), *runs.values())
    for work, seconds in zip(runs, ours, strict=True):
        yield against(work, tree, seconds, MLIR_OPT[0], theirs)


def servers(bench: Bench) -> Iterator[Row]:
    """Each beside the same audit with SQLite and local workers."""
    from distributed import LocalCluster

    tree = real_tree(bench.sources, bench.folder(), "MLIR", 1000)
    audit = [KERNVET, "audit", f"--jobs={bench.jobs}"]

    def on_postgres() -> Cost:
        import psycopg

        with psycopg.connect(bench.postgres, autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS kernvet CASCADE")
        return bench.warm(tree, [*audit, "--db", bench.postgres])

    with LocalCluster(n_workers=bench.jobs, threads_per_worker=1, dashboard_address=None) as dask:
        remote = [*audit, "--scheduler", dask.scheduler_address]
        runs = {"cold audit, Dask": partial(bench.cold, tree, remote)}
        if bench.postgres:
            runs["cold audit, PostgreSQL"] = on_postgres
            runs["again, PostgreSQL"] = partial(bench.warm, tree, [*audit, "--db", bench.postgres])
        local, *others = medians(bench.repeats, partial(bench.cold, tree), *runs.values())
    for work, seconds in zip(runs, others, strict=True):
        yield Row(work, tree.description, f"{seconds:.2f} s", f"cold, local {local:.2f} s")


def start(bench: Bench) -> Iterator[Row]:
    tree = generated_tree(bench.folder(), 1)
    for command in "audit", "--help":
        [seconds] = medians(3 * bench.repeats, partial(bench.cold, tree, [KERNVET, command]))
        input_ = tree.description if command == "audit" else ""
        yield Row(f"`{command}`", input_, f"{seconds:.2f} s")


def scaling(bench: Bench) -> Iterator[Row]:
    shapes = {"the files": ((500, 2), (5000, 2)), "one file's size": ((1, 1000), (1, 10_000))}
    for work, sizes in shapes.items():
        trees = [generated_tree(bench.folder(), *size) for size in sizes]
        less, more = medians(bench.repeats, *(partial(bench.cold, tree) for tree in trees))
        yield Row(
            *(f"ten times {work}", trees[1].description, f"{more:.2f} s"),
            *(f"a tenth {less:.2f} s", f"{more / less:.1f}x the time"),
        )


def memory(bench: Bench) -> Iterator[Row]:
    tree = generated_tree(bench.folder(), 50_000)
    for work, run in ("cold audit", bench.cold), ("again, nothing changed", bench.warm):
        seconds, megabytes = run(tree)
        yield Row(work, tree.description, f"{seconds:.2f} s", "", f"{megabytes:.0f} MB a process")


def commands(bench: Bench) -> Iterator[Row]:
    """All cold. `map` takes one file, so its large input is one large file."""
    query = "(k.name, len(k.params)) for k in kernels"
    for files, kernels in (1, 2), (1000, 2000):
        tree, single = (
            generated_tree(bench.folder(), files),
            generated_tree(bench.folder(), 1, kernels),
        )
        other = generated_tree(bench.folder(), files, seed=1)
        runs: dict[str, Command] = {
            **{
                f"audit --format {name}": [KERNVET, "audit", "--format", name]
                for name in ("text", "json", "sarif", "junit", "html")
            },
            "kernels": [KERNVET, "kernels", "."],
            "query": [KERNVET, "query", query, "."],
            "diff": [KERNVET, "diff", other.folder, "."],
            "kernvet.audit()": [sys.executable, "-c", "import kernvet; kernvet.audit('.')"],
            "kernvet.query()": [
                sys.executable,
                "-c",
                f"import kernvet; kernvet.query({query!r}, '.')",
            ],
        }
        theirs, *ours = medians(
            bench.repeats,
            partial(bench.peer, tree, MLIR_OPT),
            *(partial(bench.cold, tree, command) for command in runs.values()),
        )
        for work, seconds in zip(runs, ours, strict=True):
            yield against(f"`{work}`", tree, seconds, MLIR_OPT[0], theirs)
        seconds, theirs = medians(
            bench.repeats,
            partial(bench.cold, single, [KERNVET, "map", single.files[0]]),
            partial(bench.peer, single, [*MLIR_OPT, "--map-memref-spirv-storage-class"]),
        )
        yield against("`map`", single, seconds, MLIR_OPT[0], theirs)
    for words in "rules check", "rules list", "devices":
        [seconds] = medians(bench.repeats, partial(bench.cold, tree, [KERNVET, *words.split()]))
        yield Row(f"`{words}`", "", f"{seconds:.2f} s")


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "mlir": partial(cold, "MLIR", 1000, MLIR_OPT),
    "opencl": opencl,
    "spirv": partial(cold, "SPIR-V", 2000, SPIRV_VAL),
    "cuda": cuda,
    "warm": warm,
    "servers": servers,
    "start": start,
    "scaling": scaling,
    "memory": memory,
    "commands": commands,
}


def show(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    names = [*GROUPS, "backend"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="hold .mlir, .cl and .spv files")
    parser.add_argument("--rows", nargs="+", choices=names, default=names)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="processes, for both sides")
    parser.add_argument("--postgres", metavar="URL", help="a database whose kernvet schema may go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.folders, Path(scratch), options.repeats, options.jobs, options.postgres
        )
        bench.cold(generated_tree(bench.folder(), 1))  # Compiles the bytecode.
        show(["Work", "Input", "kernvet", "Beside", "Result"])
        show(["---"] * len(Row._fields))
        for name in options.rows:
            for row in GROUPS[name](bench) if name in GROUPS else ():
                show(row)
    if "backend" in options.rows:
        print(flush=True)
        subprocess.run([sys.executable, HERE / "backend.py"], check=True)


if __name__ == "__main__":
    main()
