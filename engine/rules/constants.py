"""Mappings and literal lists as rows of the table `constants`."""

from typing import Any

from kernvet.engine.ir.identity import content_id


def add_constant(container: dict[str, Any] | tuple[Any, ...], rows: list[tuple[Any, ...]]) -> int:
    """Gives its id, a hash of its content."""
    owner = content_id(container)
    entries = container.items() if isinstance(container, dict) else [(None, v) for v in container]
    for position, (key, value) in enumerate(entries):
        if isinstance(value, dict | tuple):
            value = add_constant(value, rows)
        real = float(value) if isinstance(value, int | float) else None
        text, number, flag = (value if type(value) is kind else None for kind in (str, int, bool))
        rows.append((owner, position, key, text, number, real, flag))
    return owner
