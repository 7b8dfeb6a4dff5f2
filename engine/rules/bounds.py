"""Lower bounds, so that the unknown part of a sum does not hide the certain one."""

from dataclasses import replace
from functools import lru_cache

from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.nodes import (
    Aggregate,
    Apply,
    Attribute,
    Choice,
    Constant,
    Fallback,
    Instance,
    Node,
    Operation,
)

_ZERO, _ONE = rules.constant(0), rules.constant(1)


def at_least(number: Node) -> Node:
    """The number if it is known, or else the least that it can be. That may be unknown too."""
    bound = _lower_bound(number)
    return number if bound is number else Fallback(number.type, number, bound)


def _lower_bound(number: Node) -> Node:
    """It equals the number where that is known, but may take longer to compute."""
    bound = _from_parts(number) or number
    return Fallback(bound.type, bound, _ZERO) if _is_natural(number) else bound


def ordering(name: str, left: Node, right: Node) -> Node:
    """If a sum's lower bound exceeds the other side, so does the sum, whatever is unknown."""
    test = rules.ordering(name, left, right)
    if _is_sum(left):
        by_bound = rules.ordering(name, at_least(left), right)
        test = rules.junction("and" if "<" in name else "or", [test, by_bound])
    if _is_sum(right):
        by_bound = rules.ordering(name, left, at_least(right))
        test = rules.junction("or" if "<" in name else "and", [test, by_bound])
    return test


def _is_sum(node: Node) -> bool:
    match node:
        case Aggregate(kind="sum" | "count") | Operation(name="+"):
            return True
        case Operation(name="-" | "*" | "/" | "//"):
            return any(map(_is_sum, node.args))
        case Choice():
            return any(map(_is_sum, _outcomes(node)))
        case Apply():
            return _is_sum(node.instance.body)
    return False


def _is_natural(node: Node) -> bool:
    match node:
        case Constant(value=int(value) | float(value)):
            return value >= 0
        case Attribute():
            return node.source.is_natural
        case Aggregate(kind="count") | Operation(name="length" | "bool_to_int" | "abs"):
            return True
        case Aggregate(kind="sum"):
            return _is_natural(node.rows.element)
        case Operation(name="+" | "*" | "/" | "//"):
            return all(map(_is_natural, node.args))
        case Choice():
            return all(map(_is_natural, _outcomes(node)))
        case Apply():
            return _is_natural(node.instance.body)
    return False


def _from_parts(node: Node) -> Node | None:
    match node:
        case Aggregate(kind="sum" | "count") if _is_natural(node):
            item = _ONE if node.kind == "count" else _lower_bound(node.rows.element)
            return Aggregate(
                node.type, "least sum", rules.listing_of(node.rows.clauses, item), _ZERO
            )
        case Operation(name="+", args=[left, right]):
            return rules.arithmetic("+", _lower_bound(left), _lower_bound(right))
        case Operation(name="*", args=[left, right]) if _is_natural(node):
            return rules.arithmetic("*", _lower_bound(left), _lower_bound(right))
        case Operation(name="-", args=[left, right]):
            return rules.arithmetic("-", _lower_bound(left), right)
        case Operation(name="/" | "//", args=[left, right]) if _is_natural(right):
            return rules.arithmetic(node.name, _lower_bound(left), right)
        case Choice():
            arms = [(test, _lower_bound(value)) for test, value in node.arms]
            return rules.choice(arms, _lower_bound(node.default))
        case Apply():
            return Apply(node.type, _bounded(node.instance), node.args)
    return None


@lru_cache
def _bounded(instance: Instance) -> Instance:
    """One for all its uses, so that it is lowered once."""
    return replace(instance, body=_lower_bound(instance.body))


def _outcomes(node: Choice) -> list[Node]:
    return [*(value for _, value in node.arms), node.default]
