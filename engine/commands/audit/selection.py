"""Which rules `--select` and `--ignore` leave, and which of those cannot run."""

from collections.abc import Collection, Mapping

from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import INCOMPLETE_READ
from kernvet.engine.rules.diagnostics import suggestion

TURNED_OFF = "turned off in the rules file"


def chosen_ids(ids: Collection[str], select: Collection[str], ignore: Collection[str]) -> set[str]:
    chosen = {id_ for name in select for id_ in _named(name, ids)} if select else set(ids)
    return chosen.difference(*(_named(name, ids) for name in ignore))


def runnable_ids(
    ids: Collection[str],
    select: Collection[str],
    ignore: Collection[str],
    obstacles: Mapping[str, str],
) -> set[str]:
    """`obstacles` says why a rule cannot run. To select only such rules is an error.

    No rule sees what was not read, so `incomplete-read` runs unless it is ignored by its full name.
    """
    kept = {INCOMPLETE_READ}.intersection(ids).difference(ignore)
    runnable = (chosen_ids(ids, select, ignore) | kept).difference(obstacles)
    for name in select:
        named = _named(name, ids)
        if runnable.isdisjoint(named):
            reason = obstacles.get(named[0], "left out by --ignore")
            raise KernvetError(f"the selected rule '{named[0]}' could not run: {reason}")
    return runnable


def _named(name: str, ids: Collection[str]) -> list[str]:
    """A name stands for its rule or, if there is none, for all whose ids start with it."""
    prefix = name.removesuffix("*")
    matched = [name] if name in ids else [id_ for id_ in ids if id_.startswith(prefix)]
    if not matched:
        raise KernvetError(f"unknown rule '{name}'; {suggestion(name, ids)}")
    return matched
