"""What the interpretation notes of the API's calls, and the facts that follow from all notes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from os.path import dirname
from typing import NamedTuple, TypeVar

from msgspec import Struct, msgpack

from kernvet.engine.analysis.hosts.linking import Linked
from kernvet.engine.analysis.hosts.values import (
    UNSET,
    KernelObject,
    ProgramObject,
    Record,
    Value,
    among,
)
from kernvet.engine.ir.hosts import (
    HOLE,
    UNKNOWN_EXTENTS,
    Argument,
    Extents,
    Handle,
    Host,
    HostLaunch,
    HostType,
    Passing,
    Program,
)
from kernvet.engine.ir.outline import Site
from kernvet.engine.ir.program import Place

Fact = TypeVar("Fact")

_MOST_PROGRAMS = 4
_NO_SETTING = re.compile(rf"\s+-(?![DUI]|cl-std)[^\s{HOLE}]*(?!\S)|\s+$")
"""Options that change nothing that kernvet reads."""


class Kernels(NamedTuple):
    known: frozenset[KernelObject]
    is_whole: bool
    """Whether it can be no other."""


class Setting(Struct, frozen=True, cache_hash=True):
    kernels: Kernels
    site: Site
    index: int | None = None
    passing: Passing | None = None
    size: int | None = None
    type: HostType | None = None
    constant: int | None = None


class Enqueued(NamedTuple):
    kernels: Kernels
    site: Site
    latest: Value = UNSET
    """A record of the settings that were made last on the way here, by index."""
    block: Extents = UNKNOWN_EXTENTS
    grid: Extents = UNKNOWN_EXTENTS
    is_rounded_up: tuple[bool, ...] = (False, False, False)


class TextualCall(NamedTuple):
    """A call as the text shows it."""

    action: str
    site: Site


@dataclass(slots=True)
class Events:
    options: dict[ProgramObject, set[str]] = field(default_factory=lambda: defaultdict(set))
    kernels: set[KernelObject] = field(default_factory=set)
    settings: dict[Setting, None] = field(default_factory=dict)
    launches: dict[Enqueued, None] = field(default_factory=dict)
    escaped: set[KernelObject] = field(default_factory=set)
    """Those that code was given which is not followed."""
    reached: set[Site] = field(default_factory=set)
    wrapped: set[Site] = field(default_factory=set)
    """The calls inside wrappers, whose callers stand for them."""

    def update(self, other: "Events") -> None:
        for program, options in other.options.items():
            self.options[program] |= options
        self.kernels |= other.kernels
        self.settings |= other.settings
        self.launches |= other.launches
        self.escaped |= other.escaped
        self.reached |= other.reached
        self.wrapped |= other.wrapped


_NO_KERNELS = Kernels(frozenset(), is_whole=False)


def host_of(all_events: Iterable[Events], linked: Linked, written: Sequence[TextualCall]) -> Host:
    events = Events()
    for each in all_events:
        events.update(each)
    # A file that includes a wrapper and never calls it adds nothing to what the callers say.
    events.settings = {
        s: None for s in events.settings if s.kernels.known or s.site not in events.wrapped
    }
    events.launches = {
        s: None for s in events.launches if s.kernels.known or s.site not in events.wrapped
    }
    lines = {site[:2] for site in events.reached}
    for action, site in (call for call in written if call.site[:2] not in lines):
        if action == "set_argument":
            events.settings[Setting(_NO_KERNELS, site)] = None
        else:
            events.launches[Enqueued(_NO_KERNELS, site)] = None
    return _Facts(events, linked).host()


class _Facts:
    def __init__(self, events: Events, linked: Linked) -> None:
        self.events = events
        self.handles, self.argument = cache(self._handles), cache(self._argument)
        self.created = cache(self._created)
        self.programs: dict[tuple[Site, str | None], set[ProgramObject | None]] = defaultdict(set)
        for kernel in events.kernels:
            self.programs[kernel.site, kernel.name].add(kernel.program)
        # A kernel that is created at one place has the same arguments, whatever its program.
        self.settings: dict[Site, list[Setting]] = defaultdict(list)
        for setting in events.settings:
            for site in {kernel.site for kernel in setting.kernels.known}:
                self.settings[site].append(setting)
        self.spans = defaultdict(list)
        for routine in (routine for outline in linked.outlines for routine in outline.functions):
            self.spans[routine.site[0]].append(range(routine.site[1], routine.last_line + 1))
        self.ambiguous_scopes = self._ambiguous_scopes()

    def host(self) -> Host:
        events = self.events
        return Host(
            _ordered(each for program in events.options for each in self._programs(program)),
            _ordered(handle for key in self.programs for handle in self.created(*key)),
            _ordered(map(self.argument, events.settings)),
            _ordered(map(self._launch, events.launches)),
        )

    def _programs(self, program: ProgramObject | None) -> set[Program]:
        if program is None:
            return {Program()}
        texts = self.events.options.get(program) or [HOLE]
        return {Program(program.sources.parts, _NO_SETTING.sub("", text)) for text in texts}

    def _created(self, site: Site, name: str | None) -> list[Handle]:
        """Of too many programs, only the sources are kept."""
        programs = {p for each in self.programs[site, name] for p in self._programs(each)}
        if len(programs) > _MOST_PROGRAMS:
            programs = {Program(program.sources) for program in programs}
        return [Handle(name, program, _place(site)) for program in programs]

    def _handles(self, kernels: frozenset[KernelObject]) -> tuple[Handle, ...]:
        handles = []
        for kernel in kernels:
            own, created = self._programs(kernel.program), self.created(kernel.site, kernel.name)
            handles += [h for h in created if h.program in own] or created
        return tuple(_ordered(handles))

    def _argument(self, s: Setting) -> Argument:
        handles = self.handles(s.kernels.known) if s.kernels.is_whole else ()
        return Argument(handles, _place(s.site), s.index, s.passing, s.size, s.type, s.constant)

    def _function(self, site: Site) -> tuple[str, range | None]:
        """The outermost around it."""
        around = (span for span in self.spans[site[0]] if site[1] in span)
        return site[0], max(around, key=len, default=None)

    def _ambiguous_scopes(self) -> set[object]:
        """Where an argument for an unknown kernel may be that of a known one.

        In a function that launches, it is taken to be for one of those launches. Otherwise it may
        be for any in its folder.
        """
        launching = {self._function(launch.site) for launch in self.events.launches}
        callers = {self._function(s.site) for s in self.events.settings if not s.kernels.is_whole}
        return {each if each in launching else dirname(each[0]) for each in callers}  # noqa: PTH120

    def _launch(self, launch: Enqueued) -> HostLaunch:
        kernels, site = launch.kernels, launch.site
        latest = {i: v for each in among(launch.latest, Record) for i, v in each.items}
        possible = [s for each in {k.site for k in kernels.known} for s in self.settings[each]]
        settings = {
            setting
            for setting in possible
            if (last := latest.get(setting.index, UNSET)) >= UNSET or setting in last
        }
        is_complete = (
            kernels.is_whole
            and kernels.known.isdisjoint(self.events.escaped)
            and all(setting.index is not None for setting in possible)
            and self.ambiguous_scopes.isdisjoint((self._function(site), dirname(site[0])))  # noqa: PTH120
        )
        return HostLaunch(
            self.handles(kernels.known) if kernels.is_whole else (),
            _place(site),
            tuple(_ordered(map(self.argument, settings))),
            is_complete,
            *(launch.block, launch.grid, launch.is_rounded_up),
        )


def _place(site: Site) -> Place:
    return Place(site[1], site[2], site[0])


def _ordered(facts: Iterable[Fact]) -> list[Fact]:
    """In an order that does not depend on Python's hashes."""
    return sorted(set(facts), key=msgpack.encode)
