"""GPU languages that kernvet knows only by name. One file of each is a unit with one problem."""

import re
from typing import Final

FORMAT: Final = "unsupported"

_EXTENSIONS = {
    "C++ for OpenCL": ".clcpp",
    "GLSL": ".glsl .comp .vert .frag .geom .tesc .tese .mesh .task"
    " .rgen .rint .rahit .rchit .rmiss .rcall",
    "HLSL": ".hlsl .hlsli",
    "LLVM bitcode": ".bc",
    "Metal": ".metal",
    "MLIR bytecode": ".mlirbc",
    "PTX": ".ptx",
    "Slang": ".slang",
    "WGSL": ".wgsl",
}
LANGUAGES: Final = {
    extension: language for language, listed in _EXTENSIONS.items() for extension in listed.split()
}

_SHADER = re.compile(rb"#\s*(?:version|include)\b|\bmain\s*\(|\blayout\s*\(|\bfloat4\b")
SIGNATURES: Final = {
    ".bc": re.compile(rb"\A(?:BC\xc0\xde|\xde\xc0\x17\x0b)"),
    **dict.fromkeys((".comp", ".frag", ".geom", ".mesh", ".task"), _SHADER),
}
"""What a file must hold, where other programs use its extension too."""
