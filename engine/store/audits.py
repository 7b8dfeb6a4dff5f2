"""The recent audits, and the units that each needs."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from kernvet.engine.store.driver import Driver
from kernvet.schema import UNIT_SPAN

MOST_PER_SCOPE: Final = 3
LONGEST_UNUSED_DAYS: Final = 30


def record(driver: Driver, audit_id: int, scope: int, unit_ids: Iterable[int]) -> None:
    """Audits of one scope are of the same paths and options, so a newer displaces an older."""
    driver.run(
        "INSERT INTO audits VALUES (?, ?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET used_at = excluded.used_at, unit_runs = excluded.unit_runs",
        *(audit_id, scope, time.time_ns(), json.dumps(runs(unit_ids))),
    )


def forget(driver: Driver, audit_id: int) -> None:
    driver.run("DELETE FROM audits WHERE id = ?", audit_id)
    driver.run("DELETE FROM results WHERE id = ?", audit_id)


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
