"""What is checked before a build or a launch, so that a refusal has a reason in plain words."""

from collections.abc import Sequence
from math import prod
from numbers import Integral

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.interface import KernelInterface
from kernvet.engine.runtime.code import KernelCode
from kernvet.engine.runtime.devices import Device
from kernvet.engine.spirv.binary import Instruction, words_of


def check_features(device: Device, code: KernelCode, instructions: Sequence[Instruction]) -> None:
    name = code.interface.name
    for instruction in instructions:
        capability = str(instruction.operands[0]) if instruction.name == "OpCapability" else ""
        # The translation computes with 16-bit floats on any device.
        is_emulated = capability == "Float16" and not device.spirv_versions
        extension = None if is_emulated else code.extensions.get(capability)
        if extension and extension not in device.extensions:
            raise KernvetError(
                f"{name} needs the capability {capability}, but {device} lacks {extension}"
            )
        if instruction.name == "OpMemoryModel":
            model, bits = instruction.operands[0], device.handle.address_bits
            if model != f"Physical{bits}":
                raise KernvetError(
                    f"{name} uses the addressing model {model}, but {device} needs Physical{bits}"
                )


def check_version(device: Device, name: str, binary: bytes) -> None:
    word = words_of(binary[:20])[1]
    version, newest = f"{word >> 16}.{word >> 8 & 0xFF}", device.spirv_versions[-1]
    if version > newest:
        raise KernvetError(f"{name} is SPIR-V {version}, but {device} takes {newest} at most")


def chosen_standard(device: Device, name: str, standards: Sequence[str]) -> str:
    # OpenCL fixes the form of this text: "OpenCL 1.2 and the vendor's words".
    newest = device.version.removeprefix("OpenCL ")[:3]
    for standard in standards:
        if standard.removeprefix("CL") <= newest:
            return standard
    raise KernvetError(f"{name} is written in {standards[0]}, but {device} has OpenCL {newest}")


def launch_sizes(
    device: Device, kernel: KernelInterface, grid: Sequence[int], block: Sequence[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The work-items in all and in each group, as OpenCL wants them."""
    groups, items = _three("grid", grid), _three("block", block)
    required = (*kernel.work_group_size, 1, 1)[:3]
    if kernel.work_group_size and required != items:
        raise KernvetError(
            f"{kernel.name} requires the block {_shown(required)}, not {_shown(items)}"
        )
    if (own := kernel.most_work_items) and prod(items) > own:
        raise KernvetError(
            f"the block {_shown(items)} has {prod(items)} work-items, but {kernel.name} allows "
            f"{own} unless it states its known_block_size"
        )
    if prod(items) > (most := device.handle.max_work_group_size):
        raise KernvetError(
            f"the block {_shown(items)} has {prod(items)} work-items, but {device} allows {most}"
        )
    for axis, size, most in zip("xyz", items, device.handle.max_work_item_sizes, strict=False):
        if size > most:
            raise KernvetError(f"the block has {size} work-items in {axis}; {device} allows {most}")
    totals = tuple(count * size for count, size in zip(groups, items, strict=True))
    if prod(totals) >> device.handle.address_bits - 1 or max(groups) >> 32:
        raise KernvetError(f"the grid {_shown(groups)} is too large for {device}")
    rank = max(len(grid), len(block))
    return totals[:rank], items[:rank]


def check_bytes(device: Device, what: str, size: int, limit: str) -> None:
    """`limit` is pyopencl's name for it."""
    if size > (most := getattr(device.handle, limit)):
        raise KernvetError(f"{what} takes {size} bytes, but the {limit} of {device} is {most}")


def _three(name: str, sizes: Sequence[int]) -> tuple[int, ...]:
    if not 1 <= len(sizes) <= 3 or not all(isinstance(n, Integral) and n > 0 for n in sizes):
        raise KernvetError(
            f"the {name} must be one to three positive integers, not ({_shown(sizes)})"
        )
    return (*map(int, sizes), 1, 1)[:3]


def _shown(sizes: Sequence[int]) -> str:
    return ",".join(map(str, sizes))
