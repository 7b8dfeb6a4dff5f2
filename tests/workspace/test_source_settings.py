"""`-I`, `-D`, `--std` and the `sources` section."""

import pytest

import kernvet
from kernvet.engine.ir.build import Build
from support import CHECKOUT, cli, found, read_unit, write

KERNEL = "kernel void k(global REAL *x) {}"


def types(path=".", **options):
    return [(k.variant, *k.args["type"]) for k in kernvet.kernels(path, **options)]


def sources(*entries):
    write("kernvet.yaml", f"version: 1\nsources: [{', '.join(entries)}]")


def test_options_mend_a_file():
    write("k.cl", f'#include "real.h"\n{KERNEL}')
    write("headers/real.h", "typedef WIDE(float) REAL;")
    assert cli("audit", "k.cl").exit_code == 1
    assert cli("audit", "k.cl", "-Iheaders", "-DWIDE(t)=t##4", "--std", "cl1.2").exit_code == 0


def test_each_combination_is_a_variant_and_options_override():
    write("k.cl", KERNEL)
    sources("{glob: k.cl, std: [CL1.2, CL3.0], defines: [{REAL: int, N: 1}, {REAL: uint, N: 1}]}")
    assert sorted(types()) == [
        ("CL1.2 REAL=int", "int*"),
        ("CL1.2 REAL=uint", "uint*"),
        ("CL3.0 REAL=int", "int*"),
        ("CL3.0 REAL=uint", "uint*"),
    ]
    assert types(std=["CL2.0"], define=["REAL=char"]) == [("", "char*")]


def test_a_prelude_may_be_wrapped_and_may_list_the_file_itself():
    write("src/a.opencl", 'R"(typedef float real;)"')
    write("src/b.opencl", 'R"(typedef real REAL; kernel void b(real x) {})"')
    write("src/c.opencl", f'R"({KERNEL})"')
    sources("{glob: '*.opencl', prelude: [src/a.opencl, $folder/b.opencl]}")
    assert found(".") == []
    assert types() == [("", "real"), ("", "REAL*")]


def test_a_helper_of_a_header_is_stated_if_reached():
    write("lib.h", "int used(void) { return 1; }\nint idle(void) { return 2; }")
    write("k.cl", '#include "lib.h"\nkernel void k(void) { used(); }')
    assert kernvet.query("(f.name, f.file.path) for f in functions", ".") == [
        ("k", "k.cl"),
        ("used", "lib.h"),
    ]


def test_includes_name_every_path_that_could_change_the_result(tmp_path):
    path = write("src/k.cl", '#include "a.h"\n#include "gone.h"\n#if __has_include(<b.h>)\n#endif')
    write("second/a.h", "")
    write("first.cl", "")
    folders = str(tmp_path / "first"), str(tmp_path / "second")
    build = Build(include=folders, prelude=(str(tmp_path / "first.cl"),))
    includes = read_unit(path.absolute(), "opencl-c", build).includes
    assert {name.removeprefix(f"{tmp_path}/") for name in includes} == {"first.cl"} | {
        f"{folder}/{name}"
        for folder in ("src", "first", "second")
        for name in ("a.h", "gone.h", "b.h")
    }


@pytest.mark.parametrize(
    ("args", "entry", "message"),
    [
        (["--std", "CL9"], "{glob: k.cl}", "choose from CL1.0"),
        (["-D", "-fplugin=x"], "{glob: k.cl}", "-D takes NAME"),
        ([], "{glob: k.cl, prelude: gone.cl}", "the prelude gone.cl, which is not a file"),
        ([], "{glob: k.cl, std: CL2.0 -fmodules}", "std"),
        ([], "{glob: k.cl, defines: {X -fmodules: 1}}", "is not a macro's name"),
        ([], '{glob: k.cl, include: "a\\0b"}', "NUL"),
    ],
)
def test_bad_settings_are_refused(args, entry, message):
    write("k.cl", KERNEL)
    sources(entry)
    result = cli("audit", *args)
    assert result.exit_code == 2
    assert message in result.stderr


def test_settings_that_look_like_options_are_only_values(tmp_path):
    write("k.cl", KERNEL)
    write("-DREAL=int", "")
    sources(
        '{glob: k.cl, include: ["-DREAL=int", "@options"], prelude: ["-DREAL=int", "@options"],'
        ' defines: {A: "1 -DREAL=int", B: "1\\n#define REAL int"}}'
    )
    write("@options", "// -DREAL=int")
    [finding] = kernvet.audit(tmp_path, select="assumed-setting").findings
    assert "stand-ins for REAL" in finding.message


def test_a_precompiled_header_beside_a_prelude_is_not_loaded():
    write("k.cl", KERNEL)
    write("common.h", "typedef int REAL;")
    write("common.h.pch", "not a precompiled header")
    sources("{glob: k.cl, prelude: common.h}")
    assert types() == [("", "REAL*")]
    assert found(".") == []


def test_a_source_cannot_ask_clang_to_crash():
    assert found(write("k.cl", "#pragma clang __debug crash\nkernel void k(bool b) {}")) == [
        ("kernel-param", 2)
    ]


def test_a_source_cannot_make_clang_write(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    path = write("k.cl", "#pragma clang module build a\nmodule a {}\n#pragma clang module endbuild")
    assert read_unit(path.absolute(), "opencl-c").problems
    assert list(temporary.iterdir()) == []


def test_the_example_for_clblast():
    write("kernels/common.opencl", 'R"(typedef float real;)"')
    write("kernels/level1/level1.opencl", 'R"(\n#define WGS 64\n)"')
    write("kernels/level1/xscal.opencl", 'R"(kernel void k(real x) { x *= WGS * PRECISION; })"')
    assert found("kernels", rules=CHECKOUT / "examples/sources/clblast.yaml") == []


def test_the_example_for_hashcat():
    write("inc_vendor.h", "#define KERNEL_FQ kernel")
    write("m0.cl", "#include M2S(INCLUDE_PATH/inc_vendor.h)\nKERNEL_FQ void k(void) { DGST_R0; }")
    assert cli("audit", "--rules", CHECKOUT / "examples/sources/hashcat.yaml").exit_code == 0
