"""Findings as JUnit XML: a suite for each rule, and in it a failed test for each finding.

A rule that found nothing has one test that passed. An undecided row is a skipped test, and so
is all that was not checked.
"""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kernvet.engine.findings import Finding, Report
from kernvet.engine.reports.concise import place
from kernvet.engine.reports.summary import coverage_gaps
from kernvet.engine.reports.terminal import harmless

_UNCHECKED = "not checked"


def render(report: Report) -> str:
    cases: dict[str, list[Element]] = {rule.id: [] for rule in report.rules}
    names: Counter[tuple[str, str]] = Counter()
    for outcome, findings in ("failure", report.findings), ("skipped", report.undecided):
        for finding in findings:
            # Servers merge tests of one name.
            names[finding.rule, name := place(report, finding.at)] += 1
            number = names[finding.rule, name]
            name += f" #{number}" * (number > 1)
            cases.setdefault(finding.rule, []).append(_case(report, finding, name, outcome))
    for omission in report.unchecked:
        for id_ in omission.names if omission.kind == "rule" else ():
            cases[id_] = [_skipped(id_, "not run", omission.reason)]
    others = [omission for omission in report.unchecked if omission.kind != "rule"]
    if gaps := list(coverage_gaps(replace(report, unchecked=others))):
        cases[_UNCHECKED] = [_skipped(_UNCHECKED, text, text) for text in gaps]
    suites = Element("testsuites", name="kernvet")
    for rule, found in sorted(cases.items()):
        suite = SubElement(suites, "testsuite", name=harmless(rule))
        suite.extend(found or [Element("testcase", name="no findings", classname=harmless(rule))])
    for group in suites, *suites:
        for name, tag in ("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped"):
            group.set(name, str(sum(1 for _ in group.iter(tag))))
        group.set("errors", "0")
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, "unicode")}\n'


def _skipped(suite: str, name: str, reason: str) -> Element:
    case = Element("testcase", name=harmless(name), classname=harmless(suite))
    SubElement(case, "skipped", message=harmless(reason))
    return case


def _case(report: Report, finding: Finding, name: str, outcome: str) -> Element:
    attributes = {"name": name, "classname": finding.rule, "file": report.shown(finding.at)}
    case = Element("testcase", {key: harmless(value) for key, value in attributes.items()})
    if finding.line:
        case.set("line", str(finding.line))
    details = [
        f"{place(report, finding.at)}: {finding.severity}: {finding.message}",
        *(f"see: {place(report, at)}" for at in finding.related),
        *(f"step: {place(report, at)}: {message}" for at, message in finding.steps),
        *([f"help: {finding.help}"] if finding.help else []),
    ]
    result = SubElement(case, outcome, message=harmless(finding.message))
    if outcome == "failure":
        result.set("type", finding.severity)
    result.text = "\n".join(map(harmless, details))
    return case
