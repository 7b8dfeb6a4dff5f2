"""The inputs of the benchmark: copies of real files, variants of them, and generated files."""

import re
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

_OP_TYPE_FLOAT, _OP_CONSTANT = 22, 43


class Tree(NamedTuple):
    folder: Path
    files: list[Path]
    description: str


def real_tree(sources: Sequence[Path], folder: Path, kind: str, least: int = 0) -> Tree:
    """Each distinct file of that kind, and as many variants as it takes to have `least`."""
    suffixes, vary = _KINDS[kind]
    originals = {data: path for path, data in _copied(sources, folder, suffixes)}
    if not originals:
        sys.exit(f"the folders hold no {kind} file; name others, or leave out its rows")
    for path in {p for p in folder.rglob("*") if p.suffix in suffixes} - {*originals.values()}:
        path.unlink()
    variants = list(islice(_variants(originals, vary), max(0, least - len(originals))))
    description = f"{len(originals):,} real {kind} files"
    return Tree(
        folder,
        [*originals.values(), *variants],
        f"{description} and {len(variants):,} variants of them" if variants else description,
    )


def whole_tree(sources: Sequence[Path], folder: Path, suffix: str) -> Tree:
    """All files of one suffix, and the headers around them."""
    copies = [path for path, _ in _copied(sources, folder, (suffix, ".cuh", ".h", ".hpp", ".inl"))]
    if not (files := [path for path in copies if path.suffix == suffix]):
        sys.exit(f"the folders hold no {suffix} file; name others, or leave out its rows")
    return Tree(folder, files, f"{len(files):,} real {suffix} files")


def _copied(
    sources: Sequence[Path], folder: Path, suffixes: Sequence[str]
) -> Iterator[tuple[Path, bytes]]:
    headers = [".h"] if ".cl" in suffixes else []
    for number, source in enumerate(sources):
        for path in sorted(source.rglob("*")):
            if path.suffix in (*suffixes, *headers) and path.is_file():
                copy = _write(folder / str(number) / path.relative_to(source), path.read_bytes())
                if path.suffix in suffixes:
                    yield copy, copy.read_bytes()


def _variants(originals: dict[bytes, Path], vary: Callable[[bytes, int], bytes]) -> Iterator[Path]:
    seen = set(originals)
    for round_ in range(1, 1000):
        for data, path in Random(round_).sample(list(originals.items()), len(originals)):
            if (varied := vary(data, round_)) not in seen:
                seen.add(varied)
                yield _write(path.with_stem(f"{path.stem}-variant{round_}"), varied)
    sys.exit("too few of the files can be varied; name more folders")


def _vary_mlir(data: bytes, round_: int) -> bytes:
    """Other symbols, and other leading extents, so also other types."""
    renamed = re.sub(rb"@\w+", rb"\g<0>_%d" % round_, data)
    extent = rb"(?<=memref<|tensor<)\d{1,6}(?=x)"
    return re.sub(extent, lambda match: b"%d" % (int(match[0]) * (round_ + 1)), renamed)


def _vary_opencl(data: bytes, round_: int) -> bytes:
    return re.sub(rb"kernel\s+void\s+\w+", rb"\g<0>_%d" % round_, data)


def _vary_spirv(data: bytes, round_: int) -> bytes:
    """Other floating-point constants."""
    words, floats, at = list(struct.unpack_from(f"<{len(data) // 4}I", data)), set(), 5
    while at < len(words) and (length := words[at] >> 16) and at + length <= len(words):
        opcode = words[at] & 0xFFFF
        if opcode == _OP_TYPE_FLOAT and words[at + 2] == 32:
            floats.add(words[at + 1])
        elif opcode == _OP_CONSTANT and words[at + 1] in floats:
            words[at + 3] ^= round_
        at += length
    return struct.pack(f"<{len(words)}I", *words)


_KINDS = {
    "MLIR": ((".mlir",), _vary_mlir),
    "OpenCL C": ((".cl", ".opencl"), _vary_opencl),
    "SPIR-V": ((".spv",), _vary_spirv),
}


def generated_tree(folder: Path, files: int, kernels: int = 2, seed: int = 0) -> Tree:
    random, names = Random(seed), count()
    paths = [
        _write(folder / f"{i // 500}/{i}.mlir", _module(random, [*islice(names, kernels)]).encode())
        for i in range(files)
    ]
    size = sum(path.stat().st_size for path in paths) / 1000
    return Tree(folder, paths, f"{files:,} generated MLIR file{'s' * (files > 1)}, {size:,.0f} kB")


def _module(random: Random, names: Sequence[int]) -> str:
    kernels, hosts = zip(*(_kernel_and_host(random, name) for name in names), strict=True)
    return (
        "module attributes {gpu.container_module} {\n"
        f"gpu.module @kernels {{\n{''.join(kernels)}}}\n{''.join(hosts)}}}\n"
    )


def _kernel_and_host(random: Random, name: int) -> tuple[str, str]:
    element = random.choice(["f16", "f32", "f64", "i16", "i32", "i64"])
    buffer = f"memref<{random.randrange(1, 4096)}x{element}>"
    params = ", ".join(f"%b{i}: {buffer}" for i in range(random.randint(2, 5)))
    steps = random.randint(2, 12)
    body = "".join(
        f"  %v{i + 1} = arith.{random.choice(['add', 'sub', 'mul'])}{element[0]} "
        f"%v{i}, %v{random.randint(0, i)} : {element}\n"
        for i in range(steps)
    )
    kernel = (
        f"gpu.func @k{name}({params}) kernel {{\n  %i = gpu.thread_id x\n"
        f"  %v0 = memref.load %b0[%i] : {buffer}\n{body}"
        f"  memref.store %v{steps}, %b1[%i] : {buffer}\n  gpu.return\n}}\n"
    )
    host = (
        f"func.func @host{name}(%n: index, {params}) {{\n  gpu.launch_func @kernels::@k{name} "
        f"blocks in (%n, %n, %n) threads in (%n, %n, %n) args({params})\n  return\n}}\n"
    )
    return kernel, host


def _write(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
