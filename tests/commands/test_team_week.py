"""A team's first week with kernvet, on a git repository with old faults."""

from pathlib import Path

from repositories import commit, git
from samples import launcher, outcome

from support import cli, write

BLUR = """
    typedef struct { int width; int height; } Size;
    kernel void blur(global float *pixels, Size size) {}
    kernel void debug(global int *out, bool verbose) {}
"""


def gate():
    return outcome("audit", "--baseline", "baseline.json", "--fail-on", "warning")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_week():
    # Monday: ten years of history fail the audit, so the team accepts what is there.
    write("host/scale.mlir", launcher("i32"))
    write("kernels/blur.cl", BLUR)
    old_faults = [("launch-type", "host/scale.mlir", 8), ("kernel-param", "kernels/blur.cl", 3)]
    assert outcome("audit") == (1, old_faults)
    assert cli("audit", "--write-baseline", "baseline.json").exit_code == 0
    monday = commit("Adopt kernvet")
    assert gate() == (0, [])
    assert git("status", "--porcelain") == ""

    # Tuesday: files are renamed, shifted and reformatted.
    git("mv", "host", "launchers")
    git("mv", "launchers/scale.mlir", "launchers/resize.mlir")
    git("mv", "kernels/blur.cl", "kernels/filters.cl")
    edit("launchers/resize.mlir", "module attributes", "// A licence.\n\nmodule attributes")
    edit("launchers/resize.mlir", " args(", "\n      args(")
    edit("kernels/filters.cl", "int *out, bool verbose", "int* out,\n\tbool  verbose")
    commit("Tidy up")
    assert gate() == (0, [])
    assert len(outcome("audit")[1]) == 2
    assert outcome("diff", monday, "HEAD") == (0, [])

    # Wednesday: the same fault a second time, in the same function.
    second = launcher("i32").splitlines()[7] + " // Again."
    edit("launchers/resize.mlir", "    return\n", f"{second}\n    return\n")
    assert gate() == (1, [("launch-type", "launchers/resize.mlir", 12)])

    # Thursday: it is meant, so it is suppressed, at first under a misspelt name.
    edit("launchers/resize.mlir", second, f"    // kernvet: ignore[launch-typ] same bits\n{second}")
    assert gate() == (
        1,
        [
            ("unknown-suppression", "launchers/resize.mlir", 12),
            ("launch-type", "launchers/resize.mlir", 13),
        ],
    )
    edit("launchers/resize.mlir", "launch-typ]", "launch-type]")
    assert gate() == (0, [])
    commit("Pass the bits as they are")

    # Friday: signatures change. That mends the launches, and breaks other hosts.
    edit("launchers/resize.mlir", "%x: f32", "%x: i32")
    edit("kernels/filters.cl", "Size size)", "Size size, float radius)")
    breaking = [
        ("param-added", "kernels/filters.cl", 2),
        ("param-retyped", "launchers/resize.mlir", 5),
    ]
    assert outcome("diff", "HEAD") == (1, breaking)
    assert gate() == (1, [("unused-suppression", "launchers/resize.mlir", 12)])
    edit("launchers/resize.mlir", "    // kernvet: ignore[launch-type] same bits\n", "")
    commit("Change two signatures")
    assert gate() == (0, [])
    assert outcome("diff", monday, "HEAD") == (1, breaking)
    assert "1 mended since the baseline" in cli("audit", "--baseline", "baseline.json").stdout
