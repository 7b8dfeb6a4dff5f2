import json
import re

import pytest

import kernvet
from kernvet.engine.readers import FORMATS
from support import CASES, found

CORE = CASES / "core"
EXPECTED = json.loads((CORE / "expected.json").read_text())
READABLE = [name for name in EXPECTED if (CORE / name).suffix in FORMATS]


def target_of(name):
    target = EXPECTED[name].get("target", "auto")
    return None if target == "auto" else target


@pytest.mark.parametrize("name", READABLE)
def test_findings(name):
    expected = [(entry["rule"], entry["line"]) for entry in EXPECTED[name]["findings"]]
    actual = found(CORE / name, target=target_of(name))
    if any(line is None for _, line in expected):
        actual = [(rule, None) for rule, _ in actual]
    assert actual == expected


@pytest.mark.parametrize("name", [name for name in EXPECTED if "storage_classes" in EXPECTED[name]])
def test_storage_classes(name):
    text = kernvet.map_spaces(CORE / name, target=target_of(name)).decode()
    code = re.sub(r'//.*|"[^"]*"', "", text)
    opened, classes = [], []
    for token in re.finditer(r"memref<|storage_class<(\w+)>", code):
        if token[1]:
            classes[opened.pop()] = token[1]
        else:
            opened.append(len(classes))
            classes.append(None)
    assert classes == EXPECTED[name]["storage_classes"]
