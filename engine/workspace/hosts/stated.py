"""What a project's hosts state, in the form in which it is cached and applied."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from kernvet.engine.ir.build import Build
from kernvet.engine.workspace.embedded import string_name


class Stated(Struct):
    hosts: dict[str, bytes] = {}
    """By path, an encoded `LinkedHost`."""
    builds: dict[str, list[Build]] = {}
    """By the path of an OpenCL C file, what hosts say of its builds."""
    failures: dict[str, str] = {}
    """By path, why a host could not be read."""

    def host_builds(self) -> dict[str, Build]:
        linked = {path: Build(linked=host) for path, host in self.hosts.items()}
        return linked | {path: Build(refusal=why) for path, why in self.failures.items()}

    def completed(self, path: Path, builds: Sequence[Build]) -> list[Build]:
        """`builds` have what the user states, which wins."""
        completed = []
        for build in builds:
            from_hosts = self.builds.get(string_name(path, build.string), ())
            completed += [_completed(build, each, from_hosts) for each in from_hosts] or [build]
        return completed


def _completed(own: Build, host: Build, all_hosts: Sequence[Build]) -> Build:
    decided = {*dict(own.defines), *own.undefine}
    is_alone = len({each.host_options for each in all_hosts}) == 1
    return replace(
        own,
        std=own.std or host.std,
        include=tuple(dict.fromkeys((*own.include, *host.include))),
        prelude=own.prelude or host.prelude,
        defines=(*(macro for macro in host.defines if macro[0] not in decided), *own.defines),
        undefine=(*own.undefine, *(name for name in host.undefine if name not in decided)),
        variant=own.variant if is_alone else f"{own.variant} {host.host_options}".strip(),
        launches=(*own.launches, *host.launches),
        run_time_macros=host.run_time_macros,
        host_options=host.host_options,
    )
