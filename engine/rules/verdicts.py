"""Makes findings of the rows that a rule's query gave."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from kernvet.engine.findings import Finding, Location
from kernvet.engine.rules.answers import UNDECIDED
from kernvet.engine.rules.computations import fill
from kernvet.engine.rules.plan import Check
from kernvet.engine.store.driver import Row

_PLACE = len(Location._fields)
_NO_REASON = "its severity, or a list that it ranges over, is unknown"


def findings_of(rule: str, check: Check, rows: Iterable[Row]) -> Iterator[tuple[Finding, bool]]:
    """Each with whether it is decided. The help of an undecided one says why it is."""
    for is_in_doubt, severity, *values in rows:
        if severity == "off":
            continue
        rest = iter(values)
        at = _location(list(islice(rest, _PLACE))) or Location("")
        related = _location(list(islice(rest, _PLACE))) if check.has_related else None
        message, help_ = (fill(text, *islice(rest, n)) for text, n in (check.message, check.help))
        is_decided = not is_in_doubt and severity is not UNDECIDED
        if not is_decided:
            unknown = [
                reason for reason, is_known in zip(check.reasons, rest, strict=True) if not is_known
            ]
            help_ = f"{next(iter(unknown), _NO_REASON)}."
        severity = "error" if severity is UNDECIDED else severity
        yield (
            Finding(rule, severity, message, at, help_ or None, (related,) if related else ()),
            is_decided,
        )


def _location(values: Sequence[Any]) -> Location | None:
    path, *rest = (None if value is UNDECIDED else value for value in values)
    return None if path is None else Location(path, *rest)
