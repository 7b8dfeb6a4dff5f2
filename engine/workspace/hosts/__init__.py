"""Reads a project's hosts before its kernels, since they say how those are built and launched.

Each host is read into a unit that holds only what its reader gave. Linking them all gives the
builds of the kernels, and for each host the facts from which its unit in the audit is made.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import msgpack

from kernvet.engine.hashing import digest, number
from kernvet.engine.host_api import Role, roles_of, written_calls
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.hosts import Host
from kernvet.engine.ir.outline import Outline
from kernvet.engine.paths import printable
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

_NOT_UNICODE = "it is a host, and its path is not UTF-8"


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
        for path in filter(_is_unicode, hosts)
        for format_ in [HOST_FORMATS[path.suffix.lower()]]
        for build in ([base] if format_ == "python" else builds.of(path))
    ]
    kernels = {str(p) for p, kind in found.files.items() if kind == "opencl-c" and _is_unicode(p)}
    stated = _linked(snapshot_of(project, inputs), api, kernels, base)
    stated.failures |= {str(path): _NOT_UNICODE for path in hosts if not _is_unicode(path)}
    return stated


def _is_unicode(path: Path) -> bool:
    """MessagePack, in which hosts are stored, has no other texts."""
    return printable(str(path)) == str(path)


def _linked(
    snapshot: "Snapshot", api: Mapping[str, Role], kernels: set[str], base: Build
) -> Stated:
    key = number(api, base, [(path, digest(data=text_of(path))) for path in sorted(kernels)])
    with snapshot.held():
        cached = results.load(snapshot.driver, [snapshot.id]).get(snapshot.id)
        if cached and key in cached.rows:
            return msgpack.decode(cached.rows[key][0][0], type=Stated)
        read, failures = _read(snapshot), _failures(snapshot)
    from kernvet.engine.workspace.hosts.linking import linked
    from kernvet.engine.workspace.hosts.matching import Matcher

    stated = linked(read, api, Matcher(snapshot.project.root, kernels, base.folders))
    stated.failures = failures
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


def _failures(snapshot: "Snapshot") -> dict[str, str]:
    """A host's unit has a problem only if its reader gave nothing."""
    paths = {unit.id: str(input_.path) for input_, unit in snapshot.units.items()}
    rows = rows_among(snapshot.driver, "SELECT id, message FROM problems WHERE id", paths)
    return {paths[id_]: message for id_, message in rows}
