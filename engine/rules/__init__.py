"""Rule files, from YAML to findings. Knows no file format.

The steps, each with its own result: `loading.load_rules` gives a `RuleSet` (shape only),
`program.check_rules` a `Program` (names and types), `sql.planner` a `Plan` (SQL as data), and
`runner` its rows.
"""
