"""What a file is compiled for, and clang's command line for that."""

import re
import sysconfig
from pathlib import Path
from typing import Final, NamedTuple

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.source import Source

OWN_HEADERS: Final = Path(__file__).with_name("include")
PREAMBLE: Final = OWN_HEADERS / "kernvet" / "preamble.h"

_DEFAULT_CUDA, _DEFAULT_HIP = "sm_80", "gfx942"
_INCLUDES_HIP = re.compile(rb'#\s*include\s*[<"]hip/')
_USES_CUDA = re.compile(rb'#\s*include\s*[<"]cuda|\bcuda[A-Z]')
_STANDARD_LIBRARIES = (
    clang.HEADERS.parents[1] / "libcxx",
    clang.HEADERS,
    Path("/usr/include", sysconfig.get_config_var("MULTIARCH") or ""),
    Path("/usr/include"),
)
_OPTIONS = (
    *("--no-default-config", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-nostdinc"),
    # Or the driver would look for toolkits, and ask their versions.
    *("--cuda-path=/dev/null", "--rocm-path=/dev/null", "--hip-path=/dev/null"),
    *("-std=gnu++20", "-fno-char8_t", "-fgpu-rdc", "-w", "-fno-spell-checking", "-ferror-limit=0"),
    *("-Xclang", "-disable-pragma-debug-crash", "-Xclang", "-fcuda-allow-variadic-functions"),
    # nvcc accepts these.
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal"),
    *("-Wno-non-pod-varargs", "-Wno-missing-template-arg-list-after-template-kw"),
    "-D_ALLOW_UNSUPPORTED_LIBCPP",
)


class Target(NamedTuple):
    arch: str
    toolkit: tuple[str, ...] = ()
    """The folders of NVIDIA's headers, which then stand in for ours."""
    preloads_libraries: bool = False
    """Whether the preamble has the toolkit's halves and cooperative groups: they parse slowly."""

    @property
    def is_hip(self) -> bool:
        return self.arch.startswith("gfx")

    @property
    def triple(self) -> str:
        return "amdgcn-amd-amdhsa" if self.is_hip else "nvptx64-nvidia-cuda"

    @property
    def convention(self) -> str:
        return "amdgpu_kernel" if self.is_hip else "ptx_kernel"

    @property
    def libraries(self) -> tuple[str, ...]:
        """The folders of headers that are not the project's, in the order of search."""
        wrappers = [str(clang.HEADERS / "cuda_wrappers")] if self.toolkit else []
        return (*self.toolkit, *wrappers, str(OWN_HEADERS), *map(str, _STANDARD_LIBRARIES))

    def options(self) -> list[str]:
        words = ["-x", "hip" if self.is_hip else "cuda", f"--offload-arch={self.arch}", *_OPTIONS]
        if not self.is_hip:
            words.append(f"-D__CUDA_ARCH_LIST__={self.arch.removeprefix('sm_').rstrip('af')}0")
        if self.toolkit:
            # The version chooses the function that <<<>>> calls.
            words += ["-D__KERNVET_TOOLKIT__", "-Xclang", "-target-sdk-version=12.0"]
        if self.preloads_libraries:
            words.append("-D__KERNVET_LIBRARIES__")
        return words + [word for folder in self.libraries for word in ("-isystem", folder)]


def target_of(source: Source, includes_hip: bool = False) -> Target:
    """Many HIP programs keep the extension `.cu`. A header of theirs may be what includes HIP's."""
    includes_hip = includes_hip or bool(_INCLUDES_HIP.search(source.data))
    is_hip = source.path.suffix.lower() == ".hip" or (
        includes_hip and not _USES_CUDA.search(source.data)
    )
    arch = source.build.arch or (_DEFAULT_HIP if is_hip else _DEFAULT_CUDA)
    if is_hip and not arch.startswith("gfx"):
        arch = _DEFAULT_HIP
    toolkit = () if arch.startswith("gfx") else source.build.toolkit
    return Target(arch, toolkit, preloads_libraries=bool(toolkit))
