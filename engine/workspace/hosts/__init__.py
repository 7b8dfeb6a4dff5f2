"""Reads a project's hosts before its kernels, since they say how those are built and launched.

Each host is read into a unit that holds only what its reader gave. Linking them all gives the
builds of the kernels, and for each host the facts from which its unit in the audit is made.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import msgpack

from kernvet.engine.hashing import digest, number
from kernvet.engine.host_api import roles_of, written_calls
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.hosts import Host
from kernvet.engine.ir.outline import Outline
from kernvet.engine.project import Project
from kernvet.engine.readers import HOST_FORMATS
from kernvet.engine.rules.ruleset import RuleSet
from kernvet.engine.store import results
from kernvet.engine.store.results import Results
from kernvet.engine.store.units import rows_among
from kernvet.engine.workspace.discovery import Survey
from kernvet.engine.workspace.hosts.compile_commands import CompileCommands
from kernvet.engine.workspace.hosts.search import HostBuilds, hosts_among
from kernvet.engine.workspace.hosts.stated import Stated
from kernvet.engine.workspace.inputs import Input, text_of

if TYPE_CHECKING:
    from kernvet.engine.workspace.snapshot import Snapshot


def stated_by_hosts(
    project: Project,
    ruleset: RuleSet,
    found: Survey,
    base: Build,
    snapshot_of: Callable[[Project, Sequence[Input]], "Snapshot"],
) -> Stated:
    """`base` has the folders that the command line opens and names."""
    api = roles_of(ruleset.mappings.get("host_api"))
    words = [
        name.rpartition("::")[2] for name, role in api.items() if role.action != "create_buffer"
    ]
    hosts = hosts_among(found.maybe_hosts, words)
    if not hosts:
        return Stated()
    commands = CompileCommands(project.root, ruleset.compile_commands)
    builds = HostBuilds(found.maybe_hosts, base, commands, written_calls(api))
    inputs = [
        Input(path, project.root, format_, build)
        for path in hosts
        for format_ in [HOST_FORMATS[path.suffix.lower()]]
        for build in ([base] if format_ == "python" else builds.of(path))
    ]
    kernels = {str(path) for path, format_ in found.files.items() if format_ == "opencl-c"}
    key = number(api, base, [(path, digest(data=text_of(path))) for path in sorted(kernels)])
    snapshot = snapshot_of(project, inputs)
    with snapshot.held():
        cached = results.load(snapshot.driver, [snapshot.id]).get(snapshot.id)
        if cached and key in cached.rows:
            return msgpack.decode(cached.rows[key][0][0], type=Stated)
        read = _read(snapshot)
    from kernvet.engine.workspace.hosts.linking import linked
    from kernvet.engine.workspace.hosts.matching import Matcher

    stated = linked(read, api, Matcher(project.root, kernels, base.folders))
    rows = {key: [(msgpack.encode(stated),)]}
    results.save(snapshot.driver, {snapshot.id: Results((key,), rows)}, [key])
    return stated


def _read(snapshot: "Snapshot") -> list[tuple[str, Host]]:
    """Of a file that could not be read, only the text is known."""
    ids = [unit.id for unit in snapshot.units.values()]
    data = dict[int, bytes](rows_among(snapshot.driver, "SELECT id, data FROM hosts WHERE id", ids))
    unread = Host(code=msgpack.encode(Outline()))
    return [
        (str(input_.path), msgpack.decode(data[id_], type=Host) if id_ in data else unread)
        for input_ in snapshot.inputs
        for id_ in [snapshot.units[input_].id]
    ]
