"""`audit`, in the order that wastes no time.

If nothing changed, the report comes from the database, and neither SQLAlchemy nor the rule
compiler is loaded. Otherwise they load while the workers read.
"""

from collections.abc import Collection

from kernvet.engine.findings import Report
from kernvet.engine.pipeline.memo import REPORT, Memo, inputs_digest
from kernvet.engine.pipeline.settings import unused_options, unused_settings
from kernvet.engine.pipeline.snapshot import open_snapshot
from kernvet.engine.project import Project
from kernvet.engine.rules.loading import load_rules


def audit(
    project: Project,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    inventory: bool = False,
    later_errors: bool = False,
) -> Report:
    ruleset = load_rules(project.rules_path, project.options.profiles)
    if ruleset.mistakes:
        from kernvet.engine.rules.program import check_rules

        check_rules(ruleset)
    with open_snapshot(project, ruleset) as snapshot:
        inputs = inputs_digest(
            *(ruleset, project.options.target, sorted(select), sorted(ignore), inventory),
            later_errors,
            *(snapshot.survey.omissions(), list(unused_options(project))),
            list(unused_settings(project, ruleset, snapshot.survey)),
        )
        if snapshot.is_stored:
            memo = Memo(snapshot.driver, snapshot.record())
            if report := memo.recall(REPORT, inputs, Report):
                return report
        from kernvet.engine.pipeline.auditing import full_report
        from kernvet.engine.pipeline.carryover import carry_over
        from kernvet.engine.pipeline.session import session_over
        from kernvet.engine.rules.program import check_rules

        with session_over(snapshot, check_rules(ruleset)) as session:
            carry_over(session, snapshot.digests)
            report = full_report(session, select, ignore, inventory, later_errors)
            session.memo.remember(REPORT, inputs, report)
        return report
