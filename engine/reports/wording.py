"""Compares messages, so that a baseline outlasts moved code and reworded rules."""

import re

from kernvet.engine.findings import Finding
from kernvet.engine.readers import FORMATS
from kernvet.engine.reports.fingerprints import digest, unnumbered
from kernvet.engine.rules.ruleset import RuleSet, RuleSource

_EXTENSIONS = "|".join(extension[1:] for extension in FORMATS)
_PLACE = re.compile(
    rf"(?<![\w./\\+-])[\w./\\+-]+\.(?:(?:{_EXTENSIONS})\b(?::\d+)*|[a-z]+(?::\d+)+)"
    r"|\0(?::\d+)*"
    r"|\b(?:line|at (?:column|word|byte|byte offset)) \d+(?::\d+)?",
    re.IGNORECASE,
)
_POSITION_BEFORE_NAME = re.compile(r"(?<=\bparameter) \d+(?= \()")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_NAME = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"|\(\w+\)|\w*\d\w*")


def normalized_message(finding: Finding) -> str:
    """Without the places and ids in it."""
    message = finding.message
    # No pattern can find a path with blanks in it, so the finding's own are looked for.
    for path in sorted({at.path for at in (finding.at, *finding.related)}, key=len, reverse=True):
        if " " in path:
            message = message.replace(path, "\0")
    return _POSITION_BEFORE_NAME.sub("", unnumbered(_PLACE.sub("_", message)))


def may_be_reworded(old: str, new: str) -> bool:
    """Whether two messages can describe the same fault.

    They cannot if a number has changed, or if they differ in nothing but their names.
    """
    before, after = (sorted(re.findall(r"\d+", _THOUSANDS.sub("", text))) for text in (old, new))
    if len(before) == len(after) and before != after:
        return False
    names = [[name.strip("`'\"()") for name in _NAME.findall(text)] for text in (old, new)]
    return _NAME.sub("", old) != _NAME.sub("", new) or sorted(names[0]) == sorted(names[1])


def wording_of(rule: RuleSource, ruleset: RuleSet) -> str:
    """A hash of the rule's messages, and of the definitions and mappings that they use."""
    texts = [keys["message"].value for keys in rule.expanded().values()]
    seen = set[str]()
    for text in texts:
        for name in sorted(set(re.findall(r"\w+", text)) - seen):
            seen.add(name)
            if name in ruleset.definitions:
                texts.append(ruleset.definitions[name].body.value)
            elif name in ruleset.mappings:
                texts.append(repr(ruleset.mappings[name]))
    return digest(*texts)
