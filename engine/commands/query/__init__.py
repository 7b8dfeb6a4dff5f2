"""`kernvet query`."""

from kernvet.engine.project import Project
from kernvet.engine.rules.answers import Answer
from kernvet.engine.workspace.session import Request, load_plans, open_session


def answer(project: Project, text: str, is_sql: bool = False) -> Answer:
    """An expression is checked before any file is read."""
    if is_sql:
        from kernvet.engine.commands.query.raw_sql import select

        return select(project, text)
    plans = load_plans(project)
    plans.rules("sqlite")
    facts = plans.queries("sqlite", [text], is_users=True).facts([text])
    with open_session(project, plans, Request(facts=facts)) as session:
        return session.answer(plans.queries(session.driver.dialect, [text], is_users=True), text)
