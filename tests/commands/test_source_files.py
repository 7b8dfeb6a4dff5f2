"""What counts as a source file, and how `init` records the way that they are built."""

from pathlib import Path

import kernvet
from kernvet.engine.readers import FORMATS, HOST_FORMATS
from kernvet.engine.trust import objection_to
from support import cli, write


def test_no_output_replaces_a_file_of_a_kind_that_is_read():
    write("k.mlir", "module {}")
    for suffix in *FORMATS, *HOST_FORMATS:
        other = write(f"other{suffix}", "kept")
        assert cli("audit", "k.mlir", "-o", other).exit_code == 2
        assert other.read_text() == "kept"


def test_source_of_each_kind_may_be_included_from_a_sibling_folder():
    for suffix in {*FORMATS, *HOST_FORMATS, ".ipp", ".tcc"} - {".py"}:
        assert objection_to(f"common/x{suffix}", Path("k/a.hip"), [str(Path.cwd())]) is None


def test_init_records_its_options():
    write("repo/a.cl", '#include "size.h"\nkernel void a(global T *p) { local T t[N]; *p = *t; }')
    write("repo/b.cl", "kernel void b(global T *p) { local T t[M]; *p = *t; }")
    write("repo/one/size.h", "#define N 100")
    write("repo/two/size.h", "#define N 1")
    write("phone.yaml", "local_mem_size: 256")
    options = {"profiles": "phone.yaml", "include": "repo/one", "define": "T=long", "std": "CL2.0"}
    before = kernvet.audit("repo", **options).findings
    kernvet.init("repo", **options)
    after = kernvet.audit("repo").findings
    assert [f.rule for f in before] == ["device-local-memory", "assumed-setting"]
    assert [f.message for f in after] == [f.message for f in before]
    assert kernvet.query("{m.language_version for m in modules}", "repo") == [(200,)]
