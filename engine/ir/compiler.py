"""What a device's compiler of OpenCL C accepts, and the macros by which a program can tell."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Final

FP64: Final = "cl_khr_fp64"
GENERIC: Final = "__opencl_c_generic_address_space"
IMAGES: Final = "__opencl_c_images"
INT64: Final = "__opencl_c_int64"


def _prefixed(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(prefix + name for name in names.split())


# In these lists, each name comes after those that it builds on.
CORE_EXTENSIONS: Final = _prefixed(
    "cl_khr_",
    """byte_addressable_store global_int32_base_atomics global_int32_extended_atomics
    local_int32_base_atomics local_int32_extended_atomics""",
)
"""Every device has these since OpenCL 1.1."""

FEATURES_OF_2_0: Final = _prefixed(
    "__opencl_c_",
    """images read_write_images program_scope_global_variables generic_address_space
    atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device atomic_scope_all_devices
    work_group_collective_functions pipes device_enqueue""",
)
FEATURES: Final = FEATURES_OF_2_0 + _prefixed(
    "__opencl_c_",
    """subgroups integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed
    kernel_clock_scope_device kernel_clock_scope_work_group kernel_clock_scope_sub_group
    ext_image_raw10_raw12 ext_image_unorm_int_2_101010 ext_image_unsigned_10x6_12x4_14x2""",
)
FEATURES_OF_FLOAT_ATOMICS: Final = tuple(
    f"__opencl_c_ext_fp{bits}_{space}_atomic_{operation}"
    for bits in (16, 32, 64)
    for space in ("global", "local")
    for operation in ("add", "min_max", "load_store")[: 3 if bits == 16 else 2]
)
EXTENSIONS: Final = (
    *CORE_EXTENSIONS,
    "cles_khr_int64",
    *_prefixed(
        "cl_khr_",
        """fp64 fp16 int64_base_atomics int64_extended_atomics 3d_image_writes depth_images
        gl_msaa_sharing mipmap_image mipmap_image_writes srgb_image_writes extended_bit_ops
        integer_dot_product kernel_clock subgroups subgroup_extended_types subgroup_ballot
        subgroup_non_uniform_vote subgroup_non_uniform_arithmetic subgroup_shuffle
        subgroup_shuffle_relative subgroup_clustered_reduce subgroup_rotate
        subgroup_named_barrier""",
    ),
    *_prefixed(
        "cl_",
        """ext_float_atomics amd_media_ops amd_media_ops2 intel_subgroups intel_subgroups_char
        intel_subgroups_short intel_subgroups_long intel_subgroup_local_block_io
        intel_subgroup_buffer_prefetch intel_required_subgroup_size intel_bfloat16_conversions
        intel_device_side_avc_motion_estimation""",
    ),
)
OPTIONS: Final = (*FEATURES, *EXTENSIONS, *FEATURES_OF_FLOAT_ATOMICS)
"""All that a device may lack, of what clang knows."""

SYNONYMS: Final = {
    FP64: "__opencl_c_fp64",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
}
"""The extensions that OpenCL C 3.0 also knows as features."""

_PREREQUISITES: Final = {
    "cles_khr_int64": {INT64},
    "__opencl_c_3d_image_writes": {IMAGES},
    "__opencl_c_read_write_images": {IMAGES},
    "__opencl_c_pipes": {GENERIC},
    "__opencl_c_device_enqueue": {GENERIC, "__opencl_c_program_scope_global_variables"},
}


@dataclass(frozen=True, slots=True)
class Compiler:
    """By default that of no device, which accepts all that clang does."""

    version: int = 300
    """The newest OpenCL C that it knows."""
    options: tuple[str, ...] | None = None
    """Its extensions and features, sorted."""
    macros: tuple[tuple[str, str], ...] = ()

    def has(self, option: str) -> bool:
        return self.options is None or option in self.options

    def knows(self, version: int) -> bool:
        """OpenCL 3.0 made optional what 2.0 demands."""
        return version <= self.version and (version != 200 or all(map(self.has, FEATURES_OF_2_0)))

    def with_options(self, more: Iterable[str]) -> "Compiler":
        """And with all that they imply, since clang refuses a set that contradicts itself."""
        if self.options is None:
            return self
        options = {*self.options, *more}
        options.update(*(pair for pair in SYNONYMS.items() if not options.isdisjoint(pair)))
        options.update(*(names for name, names in _PREREQUISITES.items() if name in options))
        return replace(self, options=tuple(sorted(options)))

    def option_macros(self, version: int) -> list[str]:
        """Those that are defined in a program of this version. Features came with 2.0."""
        options = (*OPTIONS, *SYNONYMS.values(), INT64) if self.options is None else self.options
        return [name for name in options if version >= 200 or not is_feature(name)]

    def predefined(self, version: int) -> dict[str, str]:
        """The macros that depend on the device, in a program of this version."""
        images = {"__IMAGE_SUPPORT__": "1"} if self.has(IMAGES) else {}
        int64 = {INT64: "1"} if self.has(INT64) else {}
        versions = dict.fromkeys(["__OPENCL_VERSION__", "__OPENCL_C_VERSION__"], str(version))
        options = dict.fromkeys(self.option_macros(version), "1")
        return versions | images | int64 | options | dict(self.macros)


ANY_DEVICE: Final = Compiler()


def is_feature(option: str) -> bool:
    return option.startswith("__opencl_c_")
