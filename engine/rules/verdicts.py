"""Makes findings of the rows that a rule's query gave."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from kernvet.engine.findings import Finding, Location, Step
from kernvet.engine.rules.answers import UNDECIDED
from kernvet.engine.rules.computations import fill
from kernvet.engine.rules.plan import Check, Format
from kernvet.engine.store.driver import Row

_NO_REASON = "its severity, or a list that it ranges over, is unknown"


def findings_of(rule: str, check: Check, rows: Iterable[Row]) -> Iterator[tuple[Finding, bool]]:
    """Each with whether it is decided. The help of an undecided one says why it is not."""
    for is_unknown, severity, *values in rows:
        if severity == "off":
            continue
        columns = iter(values)
        at = _location(columns) or Location("")
        related = _location(columns) if check.has_related else None
        message, help_ = _text(check.message, columns), _text(check.help, columns)
        steps = [(_location(columns), _text(step, columns)) for step in check.steps]
        is_decided = not is_unknown and severity is not UNDECIDED
        finding = Finding(
            rule,
            "error" if severity is UNDECIDED else severity,
            message,
            at,
            (help_ or None) if is_decided else _why_undecided(check, columns),
            (related,) if related else (),
            steps=tuple(Step(place, text) for place, text in steps if place),
        )
        yield finding, is_decided


def _location(columns: Iterator[Any]) -> Location | None:
    values = islice(columns, len(Location._fields))
    path, *rest = (None if value is UNDECIDED else value for value in values)
    return None if path is None else Location(path, *rest)


def _text(format_: Format, columns: Iterator[Any]) -> str:
    template, count = format_
    return fill(template, *islice(columns, count))


def _why_undecided(check: Check, columns: Iterator[Any]) -> str:
    reasons = zip(check.reasons, columns, strict=True)
    return next((reason for reason, is_known in reasons if not is_known), _NO_REASON) + "."
