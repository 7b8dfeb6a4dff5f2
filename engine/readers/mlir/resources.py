"""Joins each `dense_resource<name>` with the blob that the file's `{-# ... #-}` part gives it."""

import re
from collections.abc import Iterable

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.dense import Resource
from kernvet.engine.ir.program import Op
from kernvet.engine.readers.mlir.patterns import COMMENT, STRING

_BUILTIN = re.compile(rf"\bbuiltin\s*:\s*\{{((?:{STRING}|{COMMENT}|[^\"}}])*+)")
_BLOB = re.compile(rf'{COMMENT}|({STRING}|[\w$.-]++)\s*:\s*"0x(\w*+)"')


def attach_resources(ops: Iterable[Op], section: str) -> None:
    """A name that has no blob stays as it is: compilers elide them."""
    blobs = _blobs(section)
    for op in ops:
        for key, value in op.attrs.items():
            if isinstance(value, Tagged) and value.name == "dense_resource":
                blob = blobs.get((value.body or "").strip().strip('"'))
                if blob is not None:
                    # Ops of the same text share their attributes.
                    op.attrs = {**op.attrs, key: Resource(value.name, value.body, value.type, blob)}


def _blobs(section: str) -> dict[str, str]:
    return {
        name.strip('"'): blob
        for entries in _BUILTIN.findall(section)
        for name, blob in _BLOB.findall(entries)
        if name
    }
