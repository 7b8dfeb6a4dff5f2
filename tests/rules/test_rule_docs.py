"""The examples in the README and the pages about rules run, and generated pages are up to date."""

import re
import shlex
import shutil

import pytest

import kernvet
from kernvet.engine.commands.rules.references import pages
from kernvet.engine.rules.functions import FUNCTIONS, METHODS
from kernvet.engine.rules.loading import RULE_KEYS, SECTIONS
from support import CHECKOUT, cli, write

DOCS = CHECKOUT / "docs"
README = CHECKOUT / "README.md"
# A fenced block, or a row of a table whose first two cells are code: an example and its value.
EXAMPLE = re.compile(
    r"^```([^\n]*)\n(.*?)^```|^\| `([^`]+)` \| `([^`]+)` \|[^|\n]*\|$", re.M | re.S
)


def printed(command):
    """The pages leave out which rules need a profile."""
    return re.sub(r"Not run: .*\n", "", cli(*shlex.split(command)).output)


@pytest.mark.parametrize("page", ["bodies.md", "first-rule.md", "rule-language.md"])
def test_examples(page):
    examples = EXAMPLE.findall((DOCS / page).read_text())
    assert examples
    for kind, block, expression, value in examples:
        if expression:
            [(result,)] = kernvet.query(f'({expression}) for k in kernels if k.name == "pull"', ".")
            assert repr(result) == value, expression
        elif kind == "console":
            command, _, output = block.removeprefix("$ kernvet ").partition("\n")
            assert printed(command) == output
        else:
            _, path = kind.split(" file=")
            write(path, block)


def test_the_readme_shows_what_the_demo_prints():
    shutil.copytree(CHECKOUT / "examples/faults", "examples/faults")
    [command] = re.findall(r"/kernvet (audit .*)", (CHECKOUT / "Makefile").read_text())
    shown = re.search(r"\$ make demo\n(.*?)\n\n", README.read_text(), re.S)[1]
    assert printed(command).split() == shown.split()


def test_the_recipes_name_every_policy():
    linked = re.findall(r"examples/policies/([\w-]+)", (DOCS / "recipes.md").read_text())
    assert {*linked} == {folder.name for folder in CHECKOUT.glob("examples/policies/*/")}


@pytest.mark.parametrize("page", [README, *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_reference_names_all_keys_and_functions():
    code = " ".join(re.findall(r"`[^`\n]+`", (DOCS / "rule-language.md").read_text()))
    assert {*SECTIONS, *RULE_KEYS, *FUNCTIONS, *METHODS} <= set(re.findall(r"\w+", code))


def test_generated_pages_are_up_to_date():
    for name, text in pages().items():
        hint = "run: python -m kernvet.engine.commands.rules.references docs"
        assert (DOCS / name).read_text() == text, hint
