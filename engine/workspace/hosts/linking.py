"""Links what the readers of hosts gave: with each other, and then with the kernels' files."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from msgspec import msgpack, structs

from kernvet.engine.analysis.hosts import follow
from kernvet.engine.analysis.hosts.events import TextualCall
from kernvet.engine.host_api import Role, written_calls
from kernvet.engine.ir.hosts import Argument, Handle, Host, HostLaunch, LinkedHost
from kernvet.engine.ir.outline import Outline
from kernvet.engine.readers.c_sources import calls_in, is_copy_of_bindings
from kernvet.engine.workspace.hosts.matching import Matcher
from kernvet.engine.workspace.hosts.stated import Stated
from kernvet.engine.workspace.inputs import text_of

Fact = TypeVar("Fact", Handle, Argument, HostLaunch)


def linked(read: Sequence[tuple[str, Host]], api: Mapping[str, Role], matcher: Matcher) -> Stated:
    """`read` has each reading with the path of its file."""
    outlines = [msgpack.decode(host.code, type=Outline) for _, host in read if host.code]
    paths = {path for outline in outlines for path in outline.files}
    paths |= {path for path, host in read if host.code}
    followed = follow([each for each in outlines if each.files], api, list(_written(paths, api)))
    hosts = [followed, *(_moved(host, None, path) for path, host in read if not host.code)]
    for path, host in read:
        for program in host.programs:
            matcher.add_program(program, path)
    for handle in (handle for host in hosts for handle in host.handles):
        matcher.match(handle)
    for launch in (launch for host in hosts for launch in host.launches):
        matcher.add_launch(launch)
    by_file: dict[str, Host] = defaultdict(Host, {path: Host() for path, _ in read})
    for host in hosts:
        for kind in "handles", "arguments", "launches":
            for fact in getattr(host, kind):
                getattr(by_file[fact.place.header], kind).append(fact)
    return Stated(
        {
            path: msgpack.encode(_of_file(host, path, matcher))
            for path, host in by_file.items()
            if path
        },
        {
            path: [replace(b, launches=tuple(dict.fromkeys(sizes))) for b, sizes in builds.items()]
            for path, builds in matcher.builds.items()
        },
    )


def _written(paths: Collection[str], api: Mapping[str, Role]) -> Iterator[TextualCall]:
    actions = written_calls(api)
    for path in sorted(paths):
        text = text_of(path)
        for call in () if is_copy_of_bindings(text) else calls_in(text, actions):
            yield TextualCall(actions[call.name], (path, call.line, call.column))


def _moved(host: Host, old: str | None, new: str | None) -> Host:
    """With another `header` in the places that have the old one."""

    @cache
    def moved(fact: Fact) -> Fact:
        parts = {
            name: tuple(map(moved, getattr(fact, name)))
            for name in ("handles", "arguments")
            if hasattr(fact, name)
        }
        place = fact.place._replace(header=new) if fact.place.header == old else fact.place
        return structs.replace(fact, place=place, **parts)

    return Host(
        handles=[*map(moved, host.handles)],
        arguments=[*map(moved, host.arguments)],
        launches=[*map(moved, host.launches)],
    )


def _of_file(host: Host, path: str, matcher: Matcher) -> LinkedHost:
    """It also has the handles that other files create for it."""
    users: list[Argument | HostLaunch] = [*host.arguments, *host.launches]
    handles = [*dict.fromkeys([*host.handles, *(each for user in users for each in user.handles)])]
    own = _moved(Host([], handles, host.arguments, host.launches), path, None)
    return LinkedHost(
        list(zip(own.handles, map(matcher.match, handles), strict=True)),
        sorted(own.arguments, key=lambda each: each.place[:2]),
        sorted(own.launches, key=lambda each: each.place[:2]),
    )
