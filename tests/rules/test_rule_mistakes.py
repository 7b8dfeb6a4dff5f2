"""A mistake in a rules file is caught at load, with its place and what to try."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from kernvet.engine.rules.diagnostics import RulesError, Text
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.program import check_rules
from support import cli, write


@pytest.fixture(scope="module", autouse=True)
def built_in_rules_are_cached():
    Plans(load_rules(None)).check()


def mistakes(text):
    """Of each mistake: the text that is underlined, and its message with its hint."""
    try:
        Plans(load_rules(write("kernvet.yaml", text))).check()
    except RulesError as error:
        assert {d.span.path for d in error.diagnostics} == {"kernvet.yaml"}, error
        return [
            (d.span.source[d.span.start : d.span.end].strip("\"'"), f"{d.message}; {d.hint}")
            for d in error.diagnostics
        ]
    return []


def rule(require="True", before="", **keys):
    keys = {"for": "k in kernels, p in k.params", "message": "m", **keys}
    lines = [f"    {key}: {json.dumps(value)}" for key, value in keys.items()]
    return "\n".join([before, "rules:", "  own:", *lines, "    require: >-", f"      {require}"])


CASES = [
    ("rule: {}", "rule", "did you mean 'rules'?"),
    ("target: opencl\ntarget: vulkan", "target", "on line 1 too"),
    ("target: openlc", "openlc", "did you mean 'opencl'?"),
    ("extends: [nowhere.yaml]", "nowhere.yaml", "there is no rules file"),
    ("extends: [kernvet.yaml]", "kernvet.yaml", "extends this file in turn"),
    ("profiles: [opencl-1.3]", "opencl-1.3", "did you mean 'opencl-1.2'?"),
    ("time_limit: 0", "0", "1 to 3600 seconds"),
    ("exclude: [./vendor]", "./vendor", "paths hold no . or .."),
    ('exclude: ["*.{cl,h}"]', "*.{cl,h}", "braces give no choice"),
    ('exclude: ["a[bc"]', "a[bc", "not closed"),
    ("exclude:\n- !keep.cl", "!keep.cl", "put quotes around"),
    ("sources: [{glob: ../*.cl}]", "../*.cl", "bad glob"),
    ("sources: [{glob: []}]", "{glob: []}", "lacks `glob`"),
    ("launches: [{glob: , block: 8}]", "{glob: , block: 8}", "lacks `glob`"),
    ("rules: {launch-aritty: {severity: off}}", "launch-aritty", "did you mean 'launch-arity'?"),
    ("rules: {launch-arity: {severty: off}}", "severty", "did you mean 'severity'?"),
    ("rules: {launch-arity: {severity: warn}}", "warn", "did you mean 'warning'?"),
    (rule("k.nmae"), "nmae", "did you mean 'name'?"),
    (rule("mathces(k.name, 'a')"), "mathces", "did you mean 'matches'?"),
    (rule("matches(k.name, '(')"), "(", "bad regular expression"),
    (rule("glob(k.file.path, './a')"), "./a", "bad glob"),
    (rule("k.name > 3"), "k.name > 3", "text and int do not go together"),
    (rule("k.name && p.name"), "&", "Python's syntax"),
    (rule("p.qualifiers == 'const'"), "p.qualifiers == 'const", "`in` looks for an item"),
    (rule("__import__('os')"), "__import__", "unknown function"),
    (rule("(lambda: 1)"), "lambda: 1", "does not have this part of Python"),
    (rule(message="{k.nmae}"), "nmae", "did you mean 'name'?"),
    (rule(message=" "), " ", "a message cannot be empty"),
    (rule(steps=[{"at": "p", "message": ""}]), "", "a message cannot be empty"),
    ("rules: {launch-arity: {message: , severity: note}}", "", "a message cannot be empty"),
    (rule("k.name.split(kernels)[0]"), "kernels", "found list of function"),
    (rule("next([], kernels)"), "next([], kernels)", "computed lists"),
    (rule(message="a { b"), "{", "no partner"),
    (rule(message="a {}"), "{}", "expected an expression"),
    (rule(message="{k.name:d}"), "name", "bad format"),
    (rule(**{"for": "d in devices"}), "d in devices", "a finding needs a place"),
    # Enumerants, however they reach their field.
    (rule("p.space == 'locale'"), "locale", "did you mean 'local'?"),
    (rule("'Restict' in p.decorations"), "Restict", "did you mean 'Restrict'?"),
    (rule("p.space in {'global', 'shared'}"), "shared", "unknown space"),
    (rule("set(p.qualifiers) <= {'const', 'restict'}"), "restict", "did you mean 'restrict'?"),
    (rule("any(d in p.decorations for d in ['Aliased', 'Banana'])"), "Banana", "unknown decor"),
    (rule("p.space == ('locale' if p.index else 'global')"), "locale", "did you mean 'local'?"),
    (rule("is_decorated(p, 'Aliased', 'Restict')"), "Restict", "did you mean 'Restrict'?"),
    (
        rule("a(p, 'shared')", "define: {'a(p, s)': 'b(s, p)', 'b(s, p)': p.space == s}"),
        "shared",
        "",
    ),
    (rule("p.space in fine", "mappings: {fine: [global, shared]}"), "shared", "unknown space"),
    (rule("cap[p.space]", "mappings: {cap: {locale: 1, other: 2}}"), "locale", "'local'?"),
    (rule("to[k.name] == p.space", "mappings: {to: {a: locale, b: any}}"), "locale", "'local'?"),
    (
        "mappings: {storage_class: {opencl: {2: CrossWorkgrop}}}",
        "CrossWorkgrop",
        "'CrossWorkgroup'?",
    ),
    ("extends: []\nmappings: {storage_class: {opencl: {2: Banana}}}", "Banana", "storage class"),
    ("mappings: {storage_class: {metal: {2: Workgroup}}}", "metal", "unknown target"),
    ("mappings: {space_of_class: {Workgroup: shared}}", "shared", "unknown space"),
    # Definitions that no rule uses.
    ("define: {size(p): p.tpye.size + p.index}", "tpye", "did you mean 'type'?"),
    ("define: {a(k): any(v.space == 'locale' for v in k.variables)}", "locale", "'local'?"),
    ("define: {a(text): 'matches(text, nothing)'}", "nothing", "unknown name"),
    ("define: {a(k): a(k)}", "a(k)", "a definition uses itself: a -> a"),
    # Names.
    ("define: {len(k): '1'}", "len(k)", "is a function already"),
    ("mappings: {kernels: [a]}", "kernels", "is a collection already"),
    ("mappings: {is_kernel: [a]}", "is_kernel", "is a definition already"),
    ("mappings: {my-list: [a]}", "my-list", "no expression can name"),
    ("mappings: {storage_class: [a]}", "storage_class", "is keys and values"),
    ("mappings: {storage_clas: {opencl: {2: Workgroup}}}", "storage_clas", "'storage_class'?"),
    ("define: {is_kernal(f): 'True'}", "is_kernal(f)", "did you mean the built-in 'is_kernel'?"),
    ("define: {local_bytes(k): k.name}", "local_bytes(k)", "replaces the built-in"),
    ("define: {'arg_name(a, b)': a}", "arg_name(a, b)", "replaces the built-in arg_name(p)"),
    ("define: {is_kernel(f): f.nmae == 'a'}", "nmae", "did you mean 'name'?"),
    (rule("is_physical(k)"), "is_physical", "does not work on (function)"),
    # Size.
    (rule("not " * 80 + "k.name"), None, "nests more than 60 deep"),
    (rule("(" * 300 + "1" + ")" * 300), None, "too many nested parentheses"),
]


@pytest.mark.parametrize(("text", "underlined", "words"), CASES, ids=range(len(CASES)))
def test_one_mistake(text, underlined, words):
    [(found, message)] = mistakes(text)
    assert words in message
    assert underlined in (found, None)


@pytest.mark.parametrize(
    "text",
    [
        rule("(p.space or 'none') == p.type.space"),
        rule("cap[p.space] or cap['other']", "mappings: {cap: {local: 1, other: 2}}"),
        "define: {unused(x): x.line, 'both(x, n)': x.type.size > n and x.by_value}",
        "define: {place(x): x.file.path}",
        "mappings: {storage_class: {opencl: {2: CrossWorkgroup, 3: null}}}",
        "exclude: ['!keep.cl', '/a/**/[bc]?.cl', 'with\\ blank/', .hidden/]",
    ],
)
def test_sound_files_load(text):
    assert mistakes(text) == []


def test_one_run_reports_all_and_nothing_that_follows_from_them():
    text = rule(
        "k.nmae.size > 3 and any(q.space == 'locale' or q.tpye for q in k.params) and lne(k.ops)",
        "exclud: []\ndefine: {a(k): k.lien}",
        message="{p.idnex} of {kk}",
        where="any(x.name for x in k.parms)",
    )
    assert [found for found, _ in mistakes(text)] == (
        "exclud lien idnex kk parms nmae locale tpye lne".split()
    )


def test_a_mistake_is_shown_with_a_caret():
    write("kernvet.yaml", rule("True and\n      p.space == 'locale'"))
    result = cli("rules", "check")
    assert result.exit_code == 2
    assert result.stderr == (
        "error: kernvet.yaml:7:18: unknown space 'locale'\n"
        "          p.space == 'locale'\n"
        "                     ^^^^^^^^\n"
        "    help: did you mean 'local'?\n"
    )


def test_places_hold_in_a_file_as_windows_saves_it():
    text = (
        "# größe\nrules:\n  own: &r\n    for: k in kernels\n    message: é\n    require: k.nmae\n"
    )
    Path("kernvet.yaml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert "kernvet.yaml:6:16: function has no field 'nmae'" in cli("rules", "check").stderr


def test_an_alias_bomb_is_refused():
    levels = [f"  a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]" for i in range(1, 10)]
    [(_, message)] = mistakes("\n".join(["mappings:", "  a0: &a0 [x]", *levels]))
    assert "counting aliases" in message


def test_the_builtin_file_passes_the_checks_for_users_files():
    ruleset = replace(load_rules(None), path=Path("kernvet.yaml"))
    assert check_rules(ruleset).rules


def test_a_faulty_query_leaves_the_program_fit_for_use():
    program = check_rules(load_rules(None))
    for _ in range(2):
        with pytest.raises(RulesError, match="does not work on"):
            program.query(Text.of("is_physical(k) for k in kernels", "query"))
    assert program.query(Text.of("len(kernels)", "query")).columns


def test_a_no_break_space_after_a_key_is_named():
    write("kernvet.yaml", "version:\xa01\ntarget: opencl")
    assert "kernvet.yaml:1:9: bad YAML: this is a no-break space" in cli("rules", "check").stderr
