"""What cannot be read is reported, and no name or kind of file stops an audit."""

import os
from pathlib import Path

import pytest
from store_support import faulty, on_both_databases, start

import kernvet
from support import cli, write

AS_A_PLAIN_USER = """
    import ctypes, os
    os.chmod("{path}", 0)
    # Root reads everything, unless the process drops its capabilities.
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)())
"""


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.symlink_to("nowhere"), "No such file"),
        (lambda path: path.symlink_to(path.name), "symbolic links"),
        (lambda path: path.symlink_to("."), "not a plain file"),
        (lambda path: path.symlink_to("/dev/zero"), "not a plain file"),
        (os.mkfifo, "not a plain file"),
    ],
)
def test_what_is_no_file_is_a_finding(make, reason):
    make(Path("odd.mlir"))
    for _ in "cold", "warm":
        result = cli("audit")
        assert result.exit_code == 1
        assert reason in result.stdout


@pytest.mark.parametrize(("path", "status"), [("sub/a.mlir", 1), ("sub", 2)])
def test_what_may_not_be_read_does_not_pass(path, status):
    write("sub/a.mlir", "module {}")
    audit = start("audit", before=AS_A_PLAIN_USER.format(path=path))
    output = "".join(audit.communicate())
    Path(path).chmod(0o700)
    assert audit.returncode == status
    assert path in output
    assert "Permission denied" in output


@on_both_databases
@pytest.mark.parametrize("folder", ["plain", os.fsdecode(b"caf\xe9")])
def test_odd_names(db, folder):
    names = ["a b", "ü", 'it\'s "%s" ?', "line\nbreak", "back\\slash", "-x", os.fsdecode(b"\xff")]
    for name in names:
        faulty(f"{folder}/{name}.MLIR")
    cold = kernvet.audit(folder, db=db)
    assert len({finding.path for finding in cold.findings}) == len(names)
    assert kernvet.audit(folder, db=db) == cold


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero"), Path.mkdir])
def test_an_ignore_file_that_is_no_file_hides_nothing(make):
    faulty("a.mlir")
    make(Path(".gitignore"))
    assert kernvet.audit(".").files == 1


def test_a_malformed_ignore_line_leaves_the_others():
    faulty("a.mlir"), faulty("b.mlir")
    Path(".gitignore").write_bytes(b"\xef\xbb\xbfb.mlir\r\n!\r\n[z-a]\r\n\\\n# \xe9")
    assert [finding.path for finding in kernvet.audit(".").findings] == ["a.mlir"]


def test_a_link_that_leads_back_up_is_not_followed():
    faulty("sub/a.mlir")
    Path("sub/up").symlink_to("..")
    assert kernvet.audit(".").files == 1
