"""The recent audits: which units each needs, and what was computed from them."""

import json
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from kernvet.engine.store.driver import Driver, marks
from kernvet.schema import UNIT_SPAN

MOST_PER_SCOPE: Final = 3
LONGEST_UNUSED_DAYS: Final = 30


class Result(NamedTuple):
    inputs: str
    data: bytes


def record(driver: Driver, audit_id: int, scope: int, unit_ids: Iterable[int]) -> None:
    """Audits of one scope are of the same paths and options, so a newer displaces an older."""
    driver.run(
        "INSERT INTO audits VALUES (?, ?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET used_at = excluded.used_at, unit_runs = excluded.unit_runs",
        *(audit_id, scope, time.time_ns(), json.dumps(runs(unit_ids))),
    )


def forget(driver: Driver, audit_id: int) -> None:
    driver.run("DELETE FROM audits WHERE id = ?", audit_id)
    driver.run("DELETE FROM results WHERE audit_id = ?", audit_id)


def runs(unit_ids: Iterable[int]) -> list[list[int]]:
    """The start and end of each stretch of neighbouring units."""
    found: list[list[int]] = []
    for id_ in sorted(unit_ids):
        if found and found[-1][1] == id_:
            found[-1][1] += UNIT_SPAN
        else:
            found.append([id_, id_ + UNIT_SPAN])
    return found


def _units_in(unit_runs: Iterable[Sequence[int]]) -> set[int]:
    return {id_ for start, end in unit_runs for id_ in range(start, end, UNIT_SPAN)}


def last_before(driver: Driver, audit_id: int) -> tuple[int, set[int]] | None:
    """The latest other audit of the same scope that has results, and its units."""
    rows = driver.run(
        "SELECT id, unit_runs FROM audits WHERE id != ? AND id IN (SELECT audit_id FROM results)"
        " AND scope = (SELECT scope FROM audits WHERE id = ?) ORDER BY used_at DESC LIMIT 1",
        *(audit_id, audit_id),
    )
    return next(((id_, _units_in(json.loads(unit_runs))) for id_, unit_runs in rows), None)


def forget_old(driver: Driver) -> set[int]:
    """Forget all but the recent audits, and give the units that those need."""
    oldest = time.time_ns() - LONGEST_UNUSED_DAYS * 86_400 * 10**9
    rows = driver.run("SELECT id, scope, used_at, unit_runs FROM audits ORDER BY used_at DESC")
    audits = [(*row[:3], json.loads(row[3])) for row in rows]
    # Many audits of single files, as from an editor, must not displace that of the whole tree.
    largest = max(audits, key=lambda audit: sum(end - start for start, end in audit[3]))
    seen: Counter[int] = Counter()
    needed: set[tuple[int, int]] = set()
    for position, (id_, scope, used_at, unit_runs) in enumerate(audits):
        seen[scope] += 1
        is_recent = position < driver.most_audits or id_ == largest[0]
        if is_recent and seen[scope] <= MOST_PER_SCOPE and used_at > oldest:
            needed.update(map(tuple, unit_runs))
        else:
            forget(driver, id_)
    return _units_in(needed)


def result(driver: Driver, audit_id: int, name: str, inputs: str) -> bytes | None:
    statement = "SELECT data FROM results WHERE audit_id = ? AND name = ? AND inputs = ?"
    return next((data for (data,) in driver.run(statement, audit_id, name, inputs)), None)


def save_results(
    driver: Driver, audit_id: int, results: Mapping[str, Result], kept: Collection[str]
) -> None:
    """Each replaces the one of its name. Earlier ones whose names are not `kept` are dropped."""
    with driver.writing():
        # Also makes audits of the same units take turns.
        driver.run("UPDATE audits SET scope = scope WHERE id = ?", audit_id)
        if not driver.run("SELECT id FROM audits WHERE id = ?", audit_id):
            return
        for (name,) in driver.run("SELECT name FROM results WHERE audit_id = ?", audit_id):
            if name in results or name not in kept:
                driver.run("DELETE FROM results WHERE audit_id = ? AND name = ?", audit_id, name)
        for name, saved in results.items():
            driver.run(f"INSERT INTO results VALUES {marks(4)}", audit_id, name, *saved)
