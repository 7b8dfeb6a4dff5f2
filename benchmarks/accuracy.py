"""Count what the rules about bodies find and miss in GPUVerify's and Oclgrind's labelled tests.

docs/accuracy.md explains the columns. Each folder is copied, so nothing is written into it.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import kernvet
from kernvet.engine.findings import INCOMPLETE_READ, Report

DIVERGENCE, RACE, BOUNDS = RULES = ("divergent-barrier", "data-race", "out-of-bounds")
ANY = "any of the three"
"""For a test that must fail, and does not say why."""
OUTCOMES = FOUND, MISSED, SILENT, UNDECIDED, FALSE_ALARM, CONDITIONAL = (
    "Found",
    "Missed",
    "Silent",
    "Undecided",
    "False alarms",
    "Conditional",
)

# How each tool's expected output words a rule's fault.
GPUVERIFY_FAULTS = {
    DIVERGENCE: r"non-uniform",
    RACE: r"\brace\b|is racy|(Write|Read|Atomic) by",
    BOUNDS: r"out-of-bounds",
}
OCLGRIND_FAULTS = {
    DIVERGENCE: r"divergence detected",
    RACE: r"data race",
    BOUNDS: r"Invalid (read|write) of size|exceeds static array size",
}

# What a passing test may rest on, and kernvet is not told.
ASSUMPTIONS = re.compile(
    r"__(global_)?requires|__assume|__axiom"
    r"|--(warp-sync|only-intra-group|only-log|kernel-args|no-barrier-access-checks)|/checkArrays"
)
ANNOTATIONS = """assert assume candidate_global_invariant candidate_invariant ensures
    function_wide_candidate_invariant function_wide_invariant global_assert global_ensures
    global_invariant global_requires invariant requires requires_fresh_array""".split()
PRELUDE_FILE = "gpuverify_prelude.h"
PRELUDE = "".join(f"#define __{name}(...) ((void)0)\n" for name in ANNOTATIONS)
PRELUDE += """#define __axiom(...)
#ifdef __CUDA_ARCH__
#include <cooperative_groups.h>
#include <curand_kernel.h>
using namespace cooperative_groups;
#define synchronize(group) (group).sync()
#endif
"""


class Case(NamedTuple):
    path: str
    block: list[int]
    grid: list[int]
    is_faulty: dict[str, bool]
    """By rule. It lacks those of which the label says nothing."""
    defines: dict[str, str]
    is_conditional: bool = False


def numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def groups(work_items: list[int], block: list[int]) -> list[int]:
    return [-(-total // size) for total, size in zip(work_items, block, strict=False)]


def faults(expected_output: str, wordings: dict[str, str]) -> dict[str, bool]:
    return {rule: True for rule, words in wordings.items() if re.search(words, expected_output)}


def option(options: str, names: str) -> list[int]:
    """Empty unless the option is there, with a number for each dimension."""
    found = re.search(rf"--(?:{names})[= ]\[?([\d,]+)\]?(?:\s|$)", options)
    return numbers(found[1]) if found else []


def gpuverify_labels(verdict: str, options: str, rest: list[str]) -> dict[str, bool]:
    if verdict.strip().lower() == "//pass":
        is_checked = {
            DIVERGENCE: True,
            RACE: "--only-divergence" not in options,
            BOUNDS: "--check-array-bounds" in options,
        }
        return {rule: False for rule in RULES if is_checked[rule]}
    if "NOT_ALL_VERIFIED" not in verdict:
        return {}
    expected = "\n".join(takewhile(lambda line: line.startswith("//"), rest))
    return faults(expected, GPUVERIFY_FAULTS) if expected.strip("/ \n") else {ANY: True}


def gpuverify_cases(folder: Path) -> Iterator[Case]:
    """A test opens with comments: its verdict, its options, and the output that it expects."""
    for file in sorted(folder.rglob("kernel.c[lu]")):
        text = file.read_text(errors="replace")
        verdict, options, *rest = text.split("\n")
        block = option(options, "local_size|blockDim")
        grid = option(options, "num_groups|gridDim")
        yield Case(
            file.relative_to(folder).as_posix(),
            block,
            grid or groups(option(options, "global_size"), block),
            gpuverify_labels(verdict, options, rest),
            {name: value or "1" for name, value in re.findall(r"-D(\w+)=?(\S*)", options)},
            is_conditional=bool(ASSUMPTIONS.search(text)),
        )


def oclgrind_cases(folder: Path) -> Iterator[Case]:
    """A .sim file has the source, the kernel and the sizes; its .ref has the expected output."""
    for file in sorted(folder.rglob("*.sim")):
        if not (reference := file.with_suffix(".ref")).is_file():
            continue
        lines = re.findall(r"^[^#\s].*", file.read_text(), re.M)
        source, block = file.parent / lines[0].strip(), numbers(lines[3])
        errors = "\n".join(re.findall(r"^ERROR.*", reference.read_text(), re.M))
        yield Case(
            source.relative_to(folder).as_posix(),
            block,
            groups(numbers(lines[2]), block),
            faults(errors, OCLGRIND_FAULTS) if errors else dict.fromkeys(RULES, False),
            defines={},
        )


def settings(cases: list[Case]) -> dict[str, Any]:
    return {
        "launches": [{"glob": f"/{c.path}", "block": c.block, "grid": c.grid} for c in cases],
        "sources": [
            {"glob": f"/{c.path}", "prelude": PRELUDE_FILE, "defines": [c.defines]} for c in cases
        ],
    }


def audit(folder: Path, cases: list[Case], jobs: int | None) -> Report:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "tests"))
        (copy / PRELUDE_FILE).write_text(PRELUDE)
        (copy / "kernvet.yaml").write_text(json.dumps(settings(cases)))
        paths = [copy / case.path for case in cases]
        return kernvet.audit(paths, rules=copy / "kernvet.yaml", db=":memory:", jobs=jobs)


def outcomes(cases: list[Case], report: Report) -> Iterator[tuple[str, str, Case]]:
    """A rule and what came of it, for each label."""
    flagged = {(finding.path, finding.rule) for finding in report.at_least("warning")}
    flagged |= {(path, ANY) for path, rule in flagged if rule in RULES}
    undecided = {row.path for row in report.undecided if row.rule in RULES}
    undecided |= {f.path for f in report.findings if f.rule in (INCOMPLETE_READ, "not-audited")}
    for case in cases:
        for rule, is_faulty in case.is_faulty.items():
            is_flagged = (case.path, rule) in flagged
            if is_faulty:
                yield rule, FOUND if is_flagged else MISSED, case
            elif is_flagged:
                yield rule, CONDITIONAL if case.is_conditional else FALSE_ALARM, case
            else:
                yield rule, UNDECIDED if case.path in undecided else SILENT, case


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def measure(folder: Path, tests: list[Case], jobs: int | None, is_verbose: bool) -> None:
    cases = [case for case in tests if case.is_faulty and case.block and case.grid]
    if not cases:
        raise SystemExit(f"{folder} holds no labelled test")
    paths = defaultdict(list)
    for rule, outcome, case in outcomes(cases, audit(folder, cases, jobs)):
        paths[rule, outcome].append(case.path)

    print(f"\n{folder}: {len(cases)} of {len(tests)} tests have a label and sizes\n")
    print_row(["Rule", *OUTCOMES])
    print_row(["---"] * (1 + len(OUTCOMES)))
    for rule in *RULES, ANY:
        print_row([rule, *(len(paths[rule, outcome]) for outcome in OUTCOMES)])
    for (rule, outcome), names in sorted(paths.items()):
        if is_verbose and names and outcome not in (FOUND, SILENT):
            print(f"\n{rule}, {outcome.lower()}:", *names, sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    folders: dict[str, Any] = {"type": Path, "nargs": "+", "default": [], "metavar": "FOLDER"}
    parser.add_argument("--gpuverify", **folders, help="testsuite/OpenCL, testsuite/CUDA")
    parser.add_argument("--oclgrind", **folders, help="tests/kernels")
    parser.add_argument("-j", "--jobs", type=int)
    parser.add_argument("-v", "--verbose", action="store_true", help="name the tests that differ")
    args = parser.parse_args()
    if not args.gpuverify and not args.oclgrind:
        parser.error("name a folder with --gpuverify or --oclgrind")
    for named, cases_in in (args.gpuverify, gpuverify_cases), (args.oclgrind, oclgrind_cases):
        for folder in named:
            measure(folder, list(cases_in(folder)), args.jobs, args.verbose)


if __name__ == "__main__":
    main()
