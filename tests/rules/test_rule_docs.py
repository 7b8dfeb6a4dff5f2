"""Every example in the pages about rules runs, and the generated pages are up to date."""

import re
import shlex

import pytest

import kernvet
from kernvet.engine.commands.rules.references import pages
from kernvet.engine.rules.functions import FUNCTIONS, METHODS
from kernvet.engine.rules.loading import RULE_KEYS, SECTIONS
from support import CHECKOUT, cli, write

DOCS = CHECKOUT / "docs"
# A fenced block, or a row of a table whose first two cells are code: an example and its value.
EXAMPLE = re.compile(
    r"^```([^\n]*)\n(.*?)^```|^\| `([^`]+)` \| `([^`]+)` \|[^|\n]*\|$", re.M | re.S
)


@pytest.mark.parametrize("page", ["first-rule.md", "rule-language.md"])
def test_examples(page):
    examples = EXAMPLE.findall((DOCS / page).read_text())
    assert examples
    for kind, block, expression, value in examples:
        if expression:
            [(result,)] = kernvet.query(f'({expression}) for k in kernels if k.name == "pull"', ".")
            assert repr(result) == value, expression
        elif kind == "console":
            command, _, output = block.removeprefix("$ kernvet ").partition("\n")
            # The pages leave out which rules need a profile.
            assert re.sub(r"Not run: .*\n", "", cli(*shlex.split(command)).output) == output
        else:
            _, path = kind.split(" file=")
            write(path, block)


def test_the_reference_names_all_keys_and_functions():
    code = " ".join(re.findall(r"`[^`\n]+`", (DOCS / "rule-language.md").read_text()))
    assert {*SECTIONS, *RULE_KEYS, *FUNCTIONS, *METHODS} <= set(re.findall(r"\w+", code))


def test_generated_pages_are_up_to_date():
    for name, text in pages().items():
        hint = "run: python -m kernvet.engine.commands.rules.references docs"
        assert (DOCS / name).read_text() == text, hint
