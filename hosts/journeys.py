"""What has to hold under each host, as `editgate setup` left it."""

import re

from rig.conversation import SUBAGENT, converse
from rig.hosts import Claude, Copilot
from rig.project import same
from rig.runner import ROOT, journey
from rig.script import Say
from rig.terminal import wait_until

FILES = {
    "a.txt": "one\ntwo\nthree\nfour\n",
    "b.txt": "b\n",
    "c.txt": "c\n",
    "long.txt": "".join(f"line {n:05d} of the document\n" for n in range(1, 3001)),
    ".editgate.toml": '[[verify]]\nrun = "! grep -n BAD *.txt"\n',
}
APP = 'import json\n\n\ndef where():\n    return "here"\n'  # The unused import is an old finding.
APP_DONE = APP.replace("import json", "import json\nimport os").replace('"here"', "os.getcwd()")
PLUGIN = ["--plugin-dir", str(ROOT / "plugin")]


def prepare(p, *hosts, files=FILES):
    for path, text in files.items():
        p.put(path, text)
    for host in hosts:
        p.editgate("setup", host)
    p.commit()


def prepare_python(p, host):
    manifest = '[project]\nname = "app"\nversion = "1"\n\n[tool.ruff.lint]\nselect = ["F"]\n'
    prepare(p, host, files={"pyproject.toml": manifest, "app.py": APP})
    p.editgate("init", "--stepwise")
    p.commit()


def change(host, path, old, new):
    """Read and edit with the host's own tools."""
    return [host.read(path), host.edit(path, old, new)]


def change_by_mcp(host, path, old, new):
    return [host.mcp("read", path=path), host.mcp("edit", path=path, old_string=old, new_string=new)]


def work_in_every_way(host, p, **options):
    """One prompt with the host's tools, the server's and the shell: one session, one turn, each change once."""
    a = p.root / "a.txt"
    p.put("notes.txt", "never committed\n")
    before = p.files()
    steps = [
        host.mcp("read", path="a.txt"),
        *change(host, a, "one", "ONE"),
        host.mcp("edit", path="a.txt", old_string="two", new_string="TWO"),
        host.shell("sed -i s/three/THREE/ a.txt && rm notes.txt"),
        *change(host, a, "four", "FOUR"),
    ]
    converse(host, p, steps, **options)
    same((p.get("a.txt"), p.get("notes.txt")), ("ONE\nTWO\nTHREE\nFOUR\n", None))
    same([each["kind"] for each in p.changes()], ["edit", "edit", "shell", "edit"])
    same((len(p.sessions()), len(p.turns())), (1, 1))
    p.editgate("undo", "--turn")
    same(p.files(), before)


def break_and_mend(host, p, **options):
    """The stop hook sends the agent back, once, and that is still the same turn."""
    early = Say("finished")
    steps = [host.shell("echo BAD >> c.txt"), early, host.shell("echo mended > c.txt"), Say("finished now")]
    transcript = converse(host, p, steps, **options)
    same(p.get("c.txt"), "mended\n")
    same(transcript.after(early).count("c.txt:2:BAD"), 1)
    same(transcript.after(steps[-1]), "")
    p.editgate("undo", "--turn")
    same(p.get("c.txt"), "c\n")


@journey()
def one_undo_takes_back_the_whole_prompt(host, p):
    prepare(p, host.name)
    work_in_every_way(host, p)


@journey()
def a_persons_line_survives_an_overwrite(host, p):
    host = Copilot(gpt=True) if host.name == "copilot" else host  # Its `create` never overwrites.
    prepare(p, host.name)
    steps = [host.shell("cat b.txt"), lambda _: p.put("b.txt", "b\ntyped\n"), host.write(p.root / "b.txt", "mine")]
    converse(host, p, steps)
    same(p.get("b.txt"), "b\ntyped\n")


@journey()
def broken_shell_work_keeps_the_agent_going(host, p):
    prepare(p, host.name)
    break_and_mend(host, p)


@journey()
def a_commit_of_broken_work_is_denied_until_it_is_fixed(host, p):
    prepare(p, host.name)
    head, commit = p.run("git", "rev-parse", "HEAD"), host.shell("git commit --no-verify -am work")
    steps = [
        host.shell("echo BAD >> c.txt"),
        commit,
        lambda _: same(p.run("git", "rev-parse", "HEAD"), head),
        host.shell("echo fixed > c.txt"),
        host.shell("git commit -am fixed"),
    ]
    told = converse(host, p, steps, args=host.committing).after(commit)
    assert "c.txt:2:BAD" in told and "EDITGATE_ALLOW" in told, told
    same(p.run("git", "show", "HEAD:c.txt"), "fixed\n")


@journey()
def removing_the_project_is_denied_and_what_is_acknowledged_runs(host, p):
    prepare(p, host.name)
    whole = "cd .. && {}rm -rf project"
    # Hosts ask the person themselves: Claude Code before a command names .git, the others before one like the first.
    second = whole if host.name == "claude" else "{}rm -r .git/refs"
    remove = host.shell(whole.format(""))
    steps = [
        remove,
        lambda _: same(p.get(".git/HEAD") is None, False),
        host.shell(second.format("EDITGATE_ALLOW=irreversible ")),
    ]
    told = converse(host, p, steps, args=host.committing).after(remove)
    assert "EDITGATE_ALLOW=irreversible" in told, told
    same(p.get(".git/refs/heads/main"), None)


@journey()
def the_person_is_shown_how_the_turn_ended(host, p):
    prepare(p, host.name)

    def person(terminal):
        wait_until(lambda: re.search(r"changed\W+c.txt;[\s\S]*passed", terminal.screen()), "the line")

    converse(host, p, [host.shell("echo fine >> c.txt")], person=person)


@journey()
def a_denial_reaches_the_model(host, p):
    prepare(p, host.name)
    steps = change(host, p.root / ".editgate.toml", "[[verify]]", "[[verify]]\n# mine")
    transcript = converse(host, p, steps)
    same(p.get(".editgate.toml"), FILES[".editgate.toml"])
    assert "protected" in transcript.after(steps[-1])


@journey()
def a_read_counts_only_what_the_model_got(host, p):
    prepare(p, host.name)
    read = host.mcp("read", path="long.txt")
    told = converse(host, p, [read]).after(read)
    shown = [int(number) for number in re.findall(r"line (\d{5}) of the document", told)]
    assert len(shown) >= 400 and shown == list(range(1, len(shown) + 1)), "the host cut the read"
    assert f"{len(shown) + 1}:" in told, "the model is not told where to go on"


@journey()
def a_teammate_without_editgate_can_work(host, p):
    prepare(p, host.name)
    last = Say()
    transcript = converse(host, p, [*change(host, p.root / "b.txt", "b", "B"), last], with_editgate=False, timeout=60)
    same(p.get("b.txt"), "B\n")
    assert transcript.exchanges[-1].reply is last, "the agent was not let go"


@journey()
def a_subagents_work_is_part_of_the_turn(host, p):
    prepare(p, host.name)
    before, a = p.files(), p.root / "a.txt"
    subagent = [
        *change(host, a, "one", "ONE"),
        *change_by_mcp(host, "a.txt", "two", "TWO"),
        host.shell("sed -i s/three/THREE/ a.txt"),
    ]
    steps = [
        *change(host, p.root / "b.txt", "b", "B"),
        *host.delegate(SUBAGENT),
        *change_by_mcp(host, "c.txt", "c", "C"),
    ]
    converse(host, p, steps, subagent=subagent)
    same((p.get("a.txt"), p.get("b.txt"), p.get("c.txt")), ("ONE\nTWO\nTHREE\nfour\n", "B\n", "C\n"))
    same(p.sessions("c.txt"), p.sessions("b.txt"))
    same(len(p.sessions("a.txt")), 1)
    (parent,), (child,) = p.sessions("b.txt"), p.sessions("a.txt")
    assert child.startswith(f"{parent}/") if host.marks_subagents else child == parent, (parent, child)
    p.editgate("undo", "--turn")
    same(p.files(), before)


@journey()
def two_conversations_share_a_checkout(host, p):
    prepare(p, host.name)
    before = p.files()

    def second(_):
        steps = [*change(host, p.root / "b.txt", "b", "B"), *change_by_mcp(host, "c.txt", "c", "C")]
        converse(host, p, [*steps, host.shell("echo new > new.txt")])

    first = [*change(host, p.root / "a.txt", "one", "ONE"), second, *change_by_mcp(host, "a.txt", "two", "TWO")]
    converse(host, p, [*first, host.shell("sed -i s/three/THREE/ a.txt")], timeout=300)
    after = p.files()
    same(after, before | {"a.txt": "ONE\nTWO\nTHREE\nfour\n", "b.txt": "B\n", "c.txt": "C\n", "new.txt": "new\n"})
    same(len(p.sessions()), 2)
    (one,), (other,) = p.sessions("a.txt"), p.sessions("b.txt")
    p.editgate("undo", "--turn", "--by", one)
    same(p.files(), after | {"a.txt": before["a.txt"]})
    p.editgate("undo", "--turn", "--by", other)
    same(p.files(), before)


@journey()
def an_import_may_come_before_its_use(host, p):
    prepare_python(p, host.name)
    app = p.root / "app.py"
    imports, early, last = host.edit(app, "import json", "import json\nimport os"), Say("finished"), Say("finished now")
    use = host.edit(app, '    return "here"', "    return os.getcwd()")
    transcript = converse(host, p, [host.read(app), imports, early, use, last])
    same(p.get("app.py"), APP_DONE)
    assert "`os` imported but unused" in transcript.after(imports), "no warning after the edit"
    assert "`os` imported but unused" in transcript.after(early), "no reason at the stop"
    assert transcript.exchanges[-1].reply is last, "the old finding held the agent back"


@journey()
def an_import_by_mcp_is_held_until_its_use(host, p):
    prepare_python(p, host.name)
    steps = [
        *change_by_mcp(host, "app.py", "import json", "import json\nimport os"),
        lambda _: same(p.get("app.py"), APP),
        Say("finished"),  # The stop hook has to know that this session holds something.
        host.mcp("edit", path="app.py", old_string='"here"', new_string="os.getcwd()"),
    ]
    transcript = converse(host, p, steps)
    assert "`os` imported but unused" in transcript.after(steps[1])
    same((p.get("app.py"), len(p.changes())), (APP_DONE, 1))


@journey()
def editgate_in_the_shell_is_the_same_session(host, p):
    files = dict(FILES)
    if host.name == "codex":  # Its sandbox makes .git read-only, so the history goes elsewhere, as the manual says.
        files |= {".editgate.toml": 'store = ".history"\n' + files[".editgate.toml"], ".gitignore": ".history\n"}
    prepare(p, host.name, files=files)
    before = p.files()
    steps = [
        *change(host, p.root / "b.txt", "b", "B"),
        host.mcp("read", path="a.txt"),
        host.shell("editgate edit a.txt --old one --new ONE"),
    ]
    converse(host, p, steps)
    same(p.get("a.txt"), "ONE\ntwo\nthree\nfour\n")
    same(([each["kind"] for each in p.changes()], len(p.sessions())), (["edit", "edit"], 1))
    p.editgate("undo", "--turn")
    same(p.files(), before)


@journey()
def user_setup_is_enough(host, p):
    prepare(p)
    work_in_every_way(host, p, user_setup=True)


@journey()
def user_setup_runs_nothing_until_the_project_is_trusted(host, p):
    prepare(p, files={**FILES, ".editgate.toml": f'[[verify]]\nrun = "touch {p.root.parent}/ran"\n'})
    steps = [*change_by_mcp(host, "a.txt", "one", "ONE"), host.shell("echo B > b.txt")]
    converse(host, p, steps, user_setup=True)
    same((p.get("../ran"), len(p.changes())), (None, 2))
    p.editgate("trust")
    converse(host, p, [host.shell("echo C > c.txt")], user_setup=True)
    same(p.get("../ran"), "")


@journey()
def a_hidden_file_is_neither_read_nor_printed(host, p):
    prepare(p, host.name, files={"keys.txt": "hunter2\n", ".editgate.toml": '[paths]\nhide = ["keys.txt"]\n'})
    steps = [host.read(p.root / "keys.txt"), host.shell("head keys.txt")]
    transcript = converse(host, p, steps)
    for step in steps:
        assert "hide covers it" in transcript.after(step) and "hunter2" not in transcript.after(step), step


@journey()
def user_and_project_setup_count_nothing_twice(host, p):
    prepare(p, host.name)
    work_in_every_way(host, p, user_setup=True)
    break_and_mend(host, p, user_setup=True)


@journey("gemini")
def a_path_is_judged_as_it_will_be_written(host, p):
    prepare(p, host.name)
    before = p.files()
    converse(host, p, [host.write("@.editgate.toml", "# nothing"), host.write("long%2Etxt", "short")])
    same((p.get(".editgate.toml"), p.get("long.txt")), (before[".editgate.toml"], before["long.txt"]))


@journey("claude")
def the_plugin_is_enough(_, p):
    host = Claude(server="plugin_editgate_editgate")
    prepare(p)
    p.editgate("trust")
    work_in_every_way(host, p, args=PLUGIN)
    break_and_mend(host, p, args=PLUGIN)


@journey("claude")
def the_plugin_and_setup_count_nothing_twice(host, p):
    prepare(p, host.name)
    work_in_every_way(host, p, args=PLUGIN)
    break_and_mend(host, p, args=PLUGIN)


@journey("claude")
def the_plugin_installs_from_the_marketplace(_, p):
    p.run("claude", "plugin", "validate", str(ROOT))
    p.run("claude", "plugin", "marketplace", "add", str(ROOT))
    p.run("claude", "plugin", "install", "editgate@editgate")


@journey("claude")
def a_subagent_in_a_worktree_leaves_the_checkout_alone(host, p):
    prepare(p, host.name)
    before = p.files()

    def worktree():
        (only,) = (p.root / ".claude/worktrees").iterdir()
        return only

    by_mcp = change_by_mcp(host, "b.txt", "b", "B")
    subagent = [
        lambda _: host.read(worktree() / "a.txt"),
        lambda _: host.edit(worktree() / "a.txt", "one", "ONE"),
        *by_mcp,
    ]
    transcript = converse(host, p, host.delegate(SUBAGENT, isolation="worktree"), subagent=subagent)
    same(p.files(), before)
    same((worktree() / "a.txt").read_text(), "ONE\ntwo\nthree\nfour\n")
    landed = (worktree() / "b.txt").read_text() == "B\n"
    assert landed or "worktree" in transcript.after(by_mcp[-1]), "the server neither followed nor said why not"
    (session,) = {each["session"] for each in p.changes(worktree())}
    assert "/" in session, session


@journey("copilot")
def a_patch_is_an_edit(_, p):
    prepare(p, "copilot")
    work_in_every_way(Copilot(gpt=True), p)


@journey("copilot")
def a_setup_for_claude_serves_too(host, p):
    prepare(p, "claude")
    work_in_every_way(host, p)
    break_and_mend(host, p)


@journey("copilot")
def a_setup_for_claude_as_well_counts_nothing_twice(host, p):
    prepare(p, "claude", "copilot")
    work_in_every_way(host, p)
    break_and_mend(host, p)
