"""What the attributes of an op's generic form mean, for all that compile or interpret it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from kernvet.engine.ir.affine import AffineMap, Sum, parse_map, parse_set
from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.dense import dense_integers
from kernvet.engine.ir.enumerations import DYNAMIC
from kernvet.engine.ir.program import Op

V = TypeVar("V")


class Malformed(ValueError):
    """An op that MLIR would not accept. The text speaks of the op as "it"."""


@contextmanager
def literal_errors() -> Iterator[None]:
    """Around the decoding of an attribute's text."""
    try:
        yield
    except ValueError as error:
        raise Malformed(str(error)) from None


def integer(op: Op, key: str, default: int | None = None) -> int:
    value = op.attrs.get(key, default)
    if not isinstance(value, int):
        raise Malformed(f"its '{key}' is not an integer")
    return value


def integers(op: Op, key: str) -> list[int]:
    """An array of them, or dense elements."""
    listed = op.attrs.get(key)
    if isinstance(listed, Tagged) and listed.type:
        with literal_errors():
            return dense_integers(listed, listed.type)
    if not isinstance(listed, tuple) or not all(isinstance(entry, int) for entry in listed):
        raise Malformed(f"its '{key}' is not a list of integers")
    return [entry for entry in listed if isinstance(entry, int)]


def keyword(op: Op, key: str, keywords: Sequence[str], default: str | None = None) -> str:
    """An enumerant, which the generic form gives as a number or as the last word of a tag."""
    value = op.attrs.get(key)
    if value is None and default:
        return default
    if isinstance(value, int) and 0 <= value < len(keywords):
        return keywords[value]
    if isinstance(value, Tagged) and (word := (value.body or "").rpartition(" ")[2]) in keywords:
        return word
    raise Malformed(f"its '{key}' is not one of {', '.join(keywords)}")


# Operands.


def split(operands: Sequence[V], sizes: Sequence[int], groups: int) -> list[Sequence[V]]:
    if len(sizes) != groups or sum(sizes) != len(operands) or min(sizes, default=0) < 0:
        raise Malformed("its operands do not fall into the groups that it states")
    rest = iter(operands)
    return [[next(rest) for _ in range(size)] for size in sizes]


def segments(op: Op, operands: Sequence[V], groups: int) -> list[Sequence[V]]:
    return split(operands, integers(op, "operandSegmentSizes"), groups)


def merged(static: Sequence[int], dynamic: Sequence[V], constant: Callable[[int], V]) -> list[V]:
    """A list such as `static_sizes`, with operands in the places that it leaves open."""
    if static.count(DYNAMIC) != len(dynamic):
        raise Malformed(f"it has {len(dynamic)} operands for {static.count(DYNAMIC)} open places")
    rest = iter(dynamic)
    return [next(rest) if entry == DYNAMIC else constant(entry) for entry in static]


# Maps of dimensions.


def _text(value: Value | None, key: str, tag: str) -> str:
    if not isinstance(value, Tagged) or value.name != tag:
        raise Malformed(f"its '{key}' is not an {tag}")
    return value.body or ""


def affine_map(op: Op, key: str) -> AffineMap:
    with literal_errors():
        return parse_map(_text(op.attrs.get(key), key, "affine_map"))


def affine_set(op: Op, key: str) -> tuple[AffineMap, list[bool]]:
    with literal_errors():
        return parse_set(_text(op.attrs.get(key), key, "affine_set"))


def _projection(map_: AffineMap, rank: int) -> list[int | None]:
    """The dimension that each result is, or `None` for a result that is 0."""
    choices: dict[Sum, int | None] = {Sum(((f"d{d}", 1),)): d for d in range(rank)}
    choices[Sum()] = None
    moving = [result for result in map_.results if result != Sum()]
    if map_.dimensions != rank or len(choices.keys() & moving) != len(moving):
        raise Malformed(f"its map {map_} does not choose among {rank} dimensions")
    return [choices[result] for result in map_.results]


def permutation(op: Op, key: str, rank: int) -> list[int]:
    """For each dimension of the result, that of the source. It is a map or a list."""
    is_map = isinstance(op.attrs.get(key), Tagged)
    listed = _projection(affine_map(op, key), rank) if is_map else integers(op, key)
    order = [dimension for dimension in listed if dimension is not None]
    if len(listed) != rank or sorted(order) != list(range(rank)):
        raise Malformed(f"its '{key}' is not a permutation of the dimensions")
    return order


def reassociation(op: Op, fewer: int, more: int) -> list[range]:
    """For each dimension of the lower rank, those of the higher that it stands for."""
    listed, groups, start = op.attrs.get("reassociation"), [], 0
    for group in listed if isinstance(listed, tuple) else [()]:
        if not isinstance(group, tuple) or group != tuple(range(start, start + len(group)) or [0]):
            raise Malformed("its reassociation is not a list of consecutive dimensions")
        groups.append(range(start, start := start + len(group)))
    if len(groups) != fewer or (groups and start != more):
        raise Malformed("its reassociation does not fit the ranks")
    return groups


class Transfer(NamedTuple):
    """How a `vector.transfer_read` or `transfer_write` lies in its memref."""

    dimensions: Sequence[int | None]
    """For each axis of the vector, the memref's that it runs along. `None` is a broadcast."""
    in_bounds: Sequence[bool]

    @property
    def mask_axes(self) -> list[int]:
        """Those of the vector that a mask has. It has them in the memref's order."""
        moving = [(d, axis) for axis, d in enumerate(self.dimensions) if d is not None]
        return [axis for _, axis in sorted(moving)]


def minor_dimensions(memref_rank: int, vector_rank: int) -> Sequence[int | None]:
    """The last ones of the memref, which the axes of a vector run along by default."""
    return [d if d >= 0 else None for d in range(memref_rank - vector_rank, memref_rank)]


def transfer(op: Op, memref_rank: int, vector_rank: int) -> Transfer:
    dimensions = minor_dimensions(memref_rank, vector_rank)
    if "permutation_map" in op.attrs:
        dimensions = _projection(affine_map(op, "permutation_map"), memref_rank)
    in_bounds = integers(op, "in_bounds") if "in_bounds" in op.attrs else [False] * vector_rank
    if not len(dimensions) == len(in_bounds) == vector_rank:
        raise Malformed("its map and its 'in_bounds' must have the rank of its vector")
    return Transfer(dimensions, list(map(bool, in_bounds)))


class Contraction(NamedTuple):
    extents: Sequence[int]
    """Of its loops."""
    subscripts: Sequence[Sequence[int]]
    """For each operand, the loop that runs along each of its axes."""


def contraction(op: Op, shapes: Sequence[Sequence[int]]) -> Contraction:
    """Of a `vector.contract` whose operands have these shapes."""
    maps, loops = op.attrs.get("indexing_maps"), op.attrs.get("iterator_types")
    if not (isinstance(maps, tuple) and isinstance(loops, tuple) and len(maps) == len(shapes)):
        raise Malformed("it needs iterator types, and one indexing map an operand")
    extents, subscripts = dict[int, int](), []
    for text, shape in zip(maps, shapes, strict=True):
        with literal_errors():
            listed = _projection(parse_map(_text(text, "indexing_maps", "affine_map")), len(loops))
        subscripts.append(own := [loop for loop in listed if loop is not None])
        if not len(own) == len(listed) == len(shape) or any(
            extents.setdefault(loop, size) != size for loop, size in zip(own, shape, strict=True)
        ):
            raise Malformed("its indexing maps do not fit the shapes of its operands")
    if len(extents) != len(loops):
        raise Malformed("one of its loops runs along no operand")
    return Contraction([extents[loop] for loop in range(len(loops))], subscripts)
