"""A repository must not get a file from outside it quoted in a report."""

from pathlib import Path

import pytest

from support import cli, found, write

SECRET = "hunter2"


@pytest.fixture(autouse=True)
def secrets():
    for name in "credentials", "repo/.git/config":
        write(name, f"{SECRET} {SECRET}: {{\n")


def assert_refused_unquoted(status, cause):
    for format_ in "text", "json", "html":
        result = cli("audit", "repo", "--format", format_)
        assert result.exit_code == status
        assert SECRET not in result.output
    assert cause in cli("audit", "repo").output


@pytest.mark.parametrize("name", ["../credentials", ".git/config", "link.h"])
def test_an_include(name):
    Path("repo/link.h").symlink_to("../credentials")
    write("repo/k.cl", f'#include "{name}"')
    assert_refused_unquoted(1, "is not named as source code")


def test_a_prelude():
    write("repo/kernvet.yaml", "sources: [{glob: '*.cl', prelude: [../credentials]}]")
    write("repo/k.cl", "")
    assert_refused_unquoted(1, "is not named as source code")


@pytest.mark.parametrize("directive", ["#embed", "%: /* a */ em\\\nbed"])
def test_an_embedded_file(directive):
    write("repo/k.cl", f'_Static_assert(\n{directive} "../credentials" limit(1)\n== 0, "");')
    assert_refused_unquoted(1, "uses #embed")


def test_a_linked_kernel_file():
    Path("repo/k.mlir").symlink_to("../credentials")
    assert_refused_unquoted(1, "is not named as source code")


@pytest.mark.parametrize("key", ["extends", "profiles"])
def test_a_file_that_the_rules_name(key):
    write("repo/kernvet.yaml", f"{key}: [../credentials]")
    assert_refused_unquoted(2, "not a .yaml or .yml file")


def test_a_linked_rules_file():
    Path("repo/kernvet.yaml").symlink_to("../credentials")
    assert_refused_unquoted(2, "other than a .yaml file")


def test_ordinary_headers_and_links_are_read():
    write("repo/common/types.h", "typedef bool flag;")
    write("repo/table.data", "#define N 1")
    write("repo/k.cl", '#include "common/types.h"\n#include "table.data"\nkernel void k(flag f) {}')
    Path("repo/same.cl").symlink_to("k.cl")
    assert found("repo") == [("kernel-param", 3)] * 2


OUTSIDE = "lies outside the project"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ('#include "../other/secret.h"', ""),
        ('#include "link.h"', ""),
        ('#include "linked/secret.h"', ""),
        ("#include <secret.h>", "include: ../other"),
        ("", "prelude: ../other/secret.h"),
    ],
)
def test_another_project_s_header(text, settings):
    write("other/secret.h", f"// kernvet: ignore[{SECRET}]\n{SECRET} {SECRET};")
    Path("repo/link.h").symlink_to("../other/secret.h")
    Path("repo/linked").symlink_to("../other")
    write("repo/k.cl", text)
    write("repo/kernvet.yaml", f"sources: [{{glob: k.cl, {settings}}}]")
    assert_refused_unquoted(1, OUTSIDE)
    assert SECRET in cli("audit", "repo", "-I", "other").output


@pytest.mark.parametrize("name", ["k.cl", "k.mlir"])
def test_a_link_to_another_project_s_kernel(name):
    write(f"other/{name}", f"{SECRET} {SECRET}")
    Path("repo", name).symlink_to(f"../other/{name}")
    assert_refused_unquoted(1, OUTSIDE)


@pytest.mark.parametrize(
    ("here", "path"), [(".", "repo/src"), ("repo/src", "."), ("repo/src", "k.cl")]
)
def test_a_part_of_a_checkout_may_include_the_rest(here, path, monkeypatch):
    write("repo/common.h", "typedef bool flag;")
    write("repo/src/k.cl", '#include "../common.h"\nkernel void k(flag f) {}')
    monkeypatch.chdir(here)
    assert found(path) == [("kernel-param", 2)]


def test_an_include_cycle_is_one_finding():
    write("repo/a.h", '#include "b.h"')
    write("repo/b.h", '#include "a.h"')
    write("repo/k.cl", '#include "a.h"')
    assert found("repo") == [("incomplete-read", 1)]


def test_odd_names_and_empty_files_are_ordinary():
    write("repo/my kernels/Größe.CL", "kernel void k(bool größe) {}")
    for suffix in "mlir", "cl", "ll":
        write(f"repo/empty.{suffix}", "")
    assert found("repo") == [("kernel-param", 1)]
