"""Targets for the fuzzer. Each takes any bytes, and raises only where kernvet is at fault.

Usage, with atheris installed: python tests/fuzzing.py TARGET FOLDER [-max_total_time=600]
The folder keeps the inputs that reach new code, and one input for each distinct fault.
"""

import sys
import tempfile
import traceback
from contextlib import nullcontext
from functools import cache, partial
from itertools import chain
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


@cache
def shard():
    from kernvet.engine.rules.loading import load_rules
    from kernvet.engine.rules.plan import Plan
    from kernvet.engine.rules.runner import Settings
    from kernvet.engine.workspace.shard import Shard

    return Shard(Plan(), Settings(), load_rules(None).mappings, nullcontext)


def read_and_store(suffix, data):
    """The rows must also fit their tables: 64-bit numbers, valid text, no key twice."""
    from kernvet.engine import readers
    from kernvet.engine.ir.build import NO_SETTINGS
    from kernvet.engine.readers.source import Source
    from kernvet.engine.store.rows import Reading
    from kernvet.schema.tables import tables_of

    path, format_ = Path(f"/input{suffix}"), readers.FORMATS[suffix]
    unit = readers.read(format_, Source(path, data))
    shard().load([Reading(2**28, unit, path, path.parent, format_, NO_SETTINGS)])
    for table in tables_of("on demand"):
        shard().supply(table.name, [2**28])
    for row in chain.from_iterable(shard().rows.values()):
        assert not any(isinstance(value, str) and chr(0) in value for value in row), row


def read_host(suffix, data):
    """Linked too, since that is where the code is followed. So are the kernels in its strings."""
    from kernvet.engine import readers
    from kernvet.engine.host_api import written_calls
    from kernvet.engine.ir.build import Build
    from kernvet.engine.readers.source import Source
    from kernvet.engine.workspace.embedded import for_each_string
    from kernvet.engine.workspace.hosts.compile_commands import CompileCommands
    from kernvet.engine.workspace.hosts.linking import linked
    from kernvet.engine.workspace.hosts.matching import Matcher
    from kernvet.engine.workspace.hosts.search import HostBuilds

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"host{suffix}")).write_bytes(data)
        build = Build(folders=(f"{folder}/",))
        commands = CompileCommands(Path(folder), None)
        own = HostBuilds({path: data}, build, commands, written_calls(host_api())).of(path)[-1]
        host = readers.read(readers.HOST_FORMATS[suffix], Source(path, data, own)).host
        strings = for_each_string(path, [build])
        for each in strings:
            readers.read("opencl-c", Source(path, data, each))
        if host:
            matcher = Matcher(Path(folder), {str(path)} if strings else set(), build.folders)
            linked([(str(path), host)], host_api(), matcher)


@cache
def host_api():
    from kernvet.engine.host_api import roles_of
    from kernvet.engine.rules.loading import load_rules

    return roles_of(load_rules(None).mappings["host_api"])


@cache
def shrink_builtin_rules():
    """Checking the real ones for each input would take nearly all of the time."""
    from kernvet.engine.rules import loading, ruleset
    from kernvet.schema.catalog import ROWS

    derived = {field.definition for row in ROWS.values() for field in row.fields.values()}
    definitions = "".join(f"  {name}(x): None\n" for name in sorted(derived - {None}))
    loading.BUILTIN = ruleset.BUILTIN = Path(tempfile.mkdtemp(), "rules.yaml")
    loading.HELPERS = loading.BUILTIN.with_name("helpers")
    loading.BUILTIN.write_text(f"extends: []\ndefine:\n{definitions}")


def load_rules(data):
    from kernvet import KernvetError
    from kernvet.engine.rules import loading, program

    shrink_builtin_rules()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernvet.yaml")).write_bytes(data)
        try:
            program.check_rules(loading.load_rules(path))
        except KernvetError as error:
            assert str(error)


TARGETS = {
    "mlir": (partial(read_and_store, ".mlir"), ["*.mlir", "*.cir"]),
    "llvm-ir": (partial(read_and_store, ".ll"), ["*.ll"]),
    "spirv": (partial(read_and_store, ".spv"), []),
    "spirv-assembly": (partial(read_and_store, ".spvasm"), ["*.spvasm"]),
    "cuda": (partial(read_and_store, ".cu"), ["*.cu"]),
    "c-host": (partial(read_host, ".cpp"), ["*.c", "*.cpp"]),
    "python-host": (partial(read_host, ".py"), []),
    "rules": (load_rules, ["kernvet.yaml"]),
}


def main(name, folder, *options):
    import atheris

    target, patterns = TARGETS[name]
    (inputs := Path(folder, name)).mkdir(parents=True, exist_ok=True)
    folders = [CHECKOUT / "tests", CHECKOUT / "examples"]
    for index, seed in enumerate(p for f in folders for glob in patterns for p in f.rglob(glob)):
        (inputs / f"seed{index}").write_bytes(seed.read_bytes())
    with atheris.instrument_imports(include=["kernvet"]):
        target(b"")

    def attempt(data):
        try:
            target(data)
        except Exception as error:
            *_, last = traceback.extract_tb(error.__traceback__)
            where = f"{Path(last.filename).stem}-{last.name}-{type(error).__name__}"
            if not (fault := Path(folder, f"fault-{name}-{where}")).exists():
                fault.write_bytes(data)
                traceback.print_exc(-4)

    limits = ["-timeout=20", "-max_len=8192", f"-artifact_prefix={folder}/{name}-"]
    atheris.Setup([sys.argv[0], str(inputs), *limits, *options], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
