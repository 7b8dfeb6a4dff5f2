"""Random expressions give the same in SQL as in plain Python.

KERNVET_TEST_SEEDS widens the search, and KERNVET_TEST_DB names another database.
"""

import json
import os
from contextlib import contextmanager
from random import Random

import pytest
from random_rules import FORMS, MAPPINGS, Expressions, mlir
from reference_evaluator import UNKNOWN, Reference, parsed

from kernvet.engine.commands.audit.reporting import report_of
from kernvet.engine.project import Options, locate
from kernvet.engine.workspace.session import Request, load_plans, open_session
from support import write

SEEDS = range(int(os.environ.get("KERNVET_TEST_SEEDS", 8)))
SCOPE = {"f": "function"}
ROWS = parsed("0 for f in functions for p in f.params").generators


@contextmanager
def audited(random, expressions, rules):
    write("b.mlir", mlir(random, ["f0", "f1", "f2"]))
    write("a.mlir", mlir(random, ["f3", "f4", "F1"]))
    definitions = dict(expressions.define(depth=2) for _ in range(12))
    sections = {"define": definitions, "rules": rules()}
    text = "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in sections.items())
    write("kernvet.yaml", f"extends: []\n{MAPPINGS}{text}")
    project = locate(".", Options(db=os.environ.get("KERNVET_TEST_DB", ":memory:"), jobs=1))
    plans = load_plans(project)
    # The workers run every other rule, and the store the rest.
    request = Request(rules=list(plans.ruleset.rules)[::2], facts=["ops"])
    with open_session(project, plans, request) as session:
        yield session, Reference(session)


@pytest.mark.parametrize("seed", SEEDS)
def test_values(seed):
    random = Random(seed)
    expressions, seen = Expressions(random), set()
    with audited(random, expressions, dict) as (session, reference):
        for _ in range(60):
            kind = random.choice([*FORMS, "int", "int", "bool", "bool", "bool", "text"])
            text = expressions.make(kind, SCOPE, random.randint(1, 4))
            expected = [
                reference.shown(reference.evaluate(text, {"f": function}))
                for function in reference.all_rows("function")
            ]
            query = f"{text} for f in functions"
            plan = session.plans.queries(session.driver.dialect, [query], is_users=True)
            rows = session.answer(plan, query).rows
            assert [value for (value,) in rows] == expected, text
            seen.update(expected)
    assert {None, UNKNOWN, True, False} < seen


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts(seed):
    random = Random(f"verdicts {seed}")
    expressions, scope, rules = Expressions(random), SCOPE | {"p": "param"}, {}

    def make_rules():
        for number in range(20):
            rules[f"rule-{number}"] = {
                "for": "f in functions, p in f.params",
                "where": expressions.make("any", scope, 2),
                "require": expressions.make("bool", scope, 3),
                "message": "{f.name} {p.index}",
            }
        return rules

    with audited(random, expressions, make_rules) as (session, reference):
        for name, rule in rules.items():
            expected = {"findings": [], "undecided": []}
            for row, _ in reference.loops(ROWS, {}):
                where, holds = (reference.test(parsed(rule[k]), row) for k in ("where", "require"))
                if where is UNKNOWN or (where and holds is not True):
                    verdict = "undecided" if UNKNOWN in (where, holds) else "findings"
                    expected[verdict].append(reference.evaluate(f'f"{rule["message"]}"', row))
            verdicts = report_of(session, [name])
            for verdict, messages in expected.items():
                found = [finding.message for finding in getattr(verdicts, verdict)]
                assert sorted(found) == sorted(messages), (verdict, rule)
