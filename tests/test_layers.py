"""Imports point one way. The table in docs/architecture.md says what each layer may import."""

import ast
import re

import pytest

from support import CHECKOUT

PAGE = (CHECKOUT / "docs/architecture.md").read_text()
ALLOWED = {
    row[1]: set(re.findall(r"`(\w+)`", row[2]))
    for row in re.finditer(r"^\| `(\w+)` \|.*\|(.*)\|$", PAGE, re.MULTILINE)
}
SOURCES = [
    CHECKOUT / "cli.py",
    *(
        p
        for folder in ("engine", "schema", "migrations")
        for p in (CHECKOUT / folder).rglob("*.py")
    ),
]
HOMES_OF_LIBRARIES = {
    "clang": {"readers"},
    "click": {"cli"},
    "distributed": {"workspace"},
    "psycopg": {"store"},
    "pyopencl": {"runtime"},
    "sqlalchemy": {"migrations", "rules", "store"},
}


def layer_of(parts):
    """The modules directly in `engine` are the layer `base`."""
    name = parts[1] if parts[0] == "engine" and len(parts) > 1 else parts[0]
    is_base = parts[0] == "engine" and not (CHECKOUT / "engine" / name).is_dir()
    return "base" if is_base else name


def layer_of_file(path):
    return layer_of(path.relative_to(CHECKOUT).with_suffix("").parts)


def nodes(path):
    return ast.walk(ast.parse(path.read_bytes()))


def imports(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_the_table_has_every_layer_and_no_cycle():
    assert set(map(layer_of_file, SOURCES)) == set(ALLOWED)
    order = list(ALLOWED)
    assert all(order.index(used) < order.index(layer) for layer in order for used in ALLOWED[layer])


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_what_it_may(layer):
    for path in (path for path in SOURCES if layer_of_file(path) == layer):
        for package, *parts in imports(path):
            if package == "kernvet" and parts:
                assert layer_of(parts) in {layer, *ALLOWED[layer]}, (path, parts)
            assert layer in HOMES_OF_LIBRARIES.get(package, {layer}), (path, package)


def test_only_the_command_line_prints():
    for path in SOURCES:
        assert not any(isinstance(n, ast.Name) and n.id == "print" for n in nodes(path)), path
