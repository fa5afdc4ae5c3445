//! A line that was moved, formatted or adjusted is still part of its change, and the person's stays theirs.

use super::*;

#[test]
fn a_persons_line_that_an_agent_has_sorted_or_merged_goes_back_where_it_was() {
    for after in ["import a\\nimport b\\nimport c\\nimport d\\n", "import a, b\\nimport c\\nimport d\\n"] {
        let p = Project::unread(&[("f", "import a\nimport c\nimport d\n")]);
        p.put("f", "import a\nimport c\nimport d\nimport b\n");
        run(&p, "ann", &format!("printf '{after}' > f"));
        p.refused("stale", &["restore", "HEAD"]);
        p.refused("conflict", &["promote", "--split", "-m", "x"]);
        p.ok(&["undo", "--hunk", &ids(&p)[0]]);
        assert_eq!(p.text("f"), "import a\nimport c\nimport d\nimport b\n");
    }
}

#[test]
fn restore_refuses_over_a_formatted_line_and_not_over_one_that_is_long_gone() {
    for (script, is_refused) in
        [("sed 's/x=1/x = 1/' f > t; mv t f", true), ("sed 's/x=1/other/' f > t; mv t f", false)]
    {
        let p = project();
        p.put("f", numbered(40) + "x=1\n");
        run(&p, "ann", script);
        assert_eq!(p.json(&["restore", "HEAD"]).code(), if is_refused { "stale" } else { "ok" });
    }
}

#[test]
fn lines_that_were_moved_to_another_file_are_neither_lost_nor_committed() {
    let p = project();
    p.put("f", numbered(40) + "def written_by_the_person(): pass\n");
    run(&p, "ann", "tail -1 f > g; head -40 f > t; mv t f");
    p.refused("stale", &["restore", "HEAD"]);
    p.refused("conflict", &["promote", "--split", "-m", "x"]);
    assert_eq!(p.ok(&["status"])["removed"], serde_json::json!([]));
    p.refused("conflict", &["undo", "--hunk", &ids(&p)[0]]).says("--path f");
    p.ok(&["undo", &p.revisions("shell")[0], "--path", "f"]);
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    assert!(p.text("f").ends_with("pass\n") && !p.exists("g"));
}

#[test]
fn a_change_that_the_person_has_adjusted_is_not_committed_in_part() {
    for (old, new) in [("check(user)", "check(user, strict)"), ("call(new_name)", "  call(new_name, 2)")] {
        let p = Project::unread(&[("f", "a\ncheck()\nb\n"), ("g", "call(old_name)\n")]);
        run(&p, "ann", "printf 'a\\nlog()\\ncheck(user)\\nb\\n' > f; echo 'call(new_name)' > g");
        by_hand(&p, if old.starts_with("check") { "f" } else { "g" }, old, new);
        p.refused("conflict", &["promote", "--split", "-m", "x"]).says("only part of a change");
        p.ok(&["promote", "--force", "-m", "x"]);
        assert_eq!(p.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_change_is_not_committed_without_a_bracket_that_the_person_has_adjusted() {
    for (committed, anns) in [
        ("a\nraise Error(text)\nb\n", "a\nraise Error(\n    translated\n)\nb\n"),
        ("a\nb\nc\n", "a\nrun(\nb\n)\nc\n"),
        ("a\nb\nc\n", "a\nrun(\nb\n)\nlog\nc\n"),
        ("outer(\ninner(\n1,\n))\n", "outer(\n1,\n)\n"),
    ] {
        let p = Project::unread(&[("f", committed)]);
        run(&p, "ann", &format!("printf '{anns}' > f"));
        p.put("f", anns.replace("\n)\n", "\n) or mine\n").replace("log\n", ""));
        p.refused("conflict", &["promote", "--split", "-m", "x"]).says("only part of a change");
    }
}

#[test]
fn a_moved_bracket_tears_a_change_and_a_replaced_rule_does_not() {
    let p = Project::unread(&[("f", "a\nb\nc\nd\n"), ("g", "a\nb\nc\n")]);
    run(&p, "ann", "printf 'a\\nif x {\\nb\\n}\\nc\\nd\\n' > f; printf 'a\\n---\\nb\\nc\\nnew\\n' > g");
    p.put("f", "a\nif x {\nb\nc\nd\n}\n");
    by_hand(&p, "g", "---", "# Mine");
    p.refused("conflict", &["promote", "--split", "-m", "x", "f"]).says("only part of a change");
    p.ok(&["promote", "--split", "-m", "x", "g"]);
    assert_eq!(p.git(&["show", "HEAD:g"]), "a\nb\nc\nnew");
}

#[test]
fn a_call_that_a_formatter_has_wrapped_stays_the_sessions() {
    let p = Project::unread(&[("f.py", "x = g(\n    1,\n)\n")]);
    run(&p, "ann", "printf 'x = f(g(\\n    1,\\n))\\n' > f.py");
    p.put("f.py", "x = f(\n    g(\n        1,\n    )\n)\n");
    p.ok(&["promote", "--split", "-m", "x"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_bracket_that_a_formatter_has_indented_stays_the_sessions_in_python_too() {
    let p = Project::unread(&[("f.py", "a = 1\n")]);
    run(&p, "ann", "printf 'x = [\\n    1,\\n  ]\\n' >> f.py");
    by_hand(&p, "f.py", "  ]", "]");
    p.ok(&["promote", "--split", "-m", "x"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_hunks_of_a_change_that_the_person_has_adjusted_can_be_rejected_in_any_order() {
    for first in 0..2 {
        let p = Project::unread(&[("f", "a\nold\nb\n")]);
        run(&p, "ann", "printf 'a\\none\\ntwo\\nb\\n' > f");
        by_hand(&p, "f", "one", "mine");
        let all = ids(&p);
        for id in [&all[first], &all[1 - first]] {
            p.ok(&["undo", "--hunk", id]);
        }
        assert_eq!(p.text("f"), "a\nold\nmine\nb\n");
    }
}

#[test]
fn a_sessions_change_is_committed_as_it_wrote_it_below_another_sessions() {
    let p = Project::unread(&[("f", "a\ncheck()\nb\n")]);
    let [anns, bobs] = ["a\nlog()\ncheck(user)\ndebug()\nb\n", "a\nlog()\ncheck(user, strict)\nb\n"];
    for (session, text) in [("ann", anns), ("bob", bobs)] {
        run(&p, session, &format!("printf '{text}' > f"));
    }
    p.refused("conflict", &["promote", "--hunk", &ids(&p)[0], "-m", "x"]).says("bob");
    for (session, text) in [("ann", anns), ("bob", bobs)] {
        p.ok(&["promote", "--split", "--by", session, "-m", "x"]);
        assert_eq!(p.git(&["show", "HEAD:f"]), text.trim_end());
    }
}

#[test]
fn a_persons_line_is_found_in_a_joined_call_among_many_like_it() {
    let call = |more: &str| format!("deploy = run(\n    'prod',\n{more})\n");
    let p = Project::new(&[("f.py", &(call("") + &numbered(30)))]);
    let jobs = String::from_iter((0..200).map(|n| format!("job{n} = run('t{n}', retries=3)\n")));
    let write = |text: String| {
        p.ok(&["read", "f.py", "--session", "ann"]);
        p.ok(&["write", "f.py", "--text", &text, "--session", "ann"]);
    };
    write(format!("{jobs}{}{}", call(""), numbered(30)));
    p.put("f.py", format!("{jobs}{}{}", call("    retries=3,\n"), numbered(30)));
    write(format!("{jobs}{}deploy = run('prod', retries=3)\n", numbered(30)));
    p.ok(&["undo", "--hunk", &ids(&p).pop().unwrap()]);
    assert!(p.text("f.py").contains("    retries=3,\n"));
}

#[test]
fn half_of_a_move_is_not_committed() {
    let p = project();
    run(&p, "ann", "(sed 3d f; sed -n 3p f) > t; mv t f");
    let all = ids(&p);
    p.refused("conflict", &["promote", "--hunk", &all[0], "-m", "x"]).says(&all[1]);
    p.ok(&["promote", "-m", "x", "--hunk", &all[0], &all[1]]);
}

#[test]
fn the_persons_line_endings_and_last_line_stay_out_of_a_commit() {
    for (committed, persons, expected) in [
        ("a\r\nb\r\n", "a\nb\n", "a\r\nb\r\nnew"),
        ("a\nb\n", "a\r\nb\r\n", "a\nb\nnew"),
        ("a\nb\n", "a\nb\nmine", "a\nb\nnew"),
    ] {
        let p = Project::unread(&[("f", committed)]);
        p.put("f", persons);
        let ending = if persons.contains('\r') { "\\r\\n" } else { "\\n" };
        run(&p, "ann", &format!("printf '{}new{ending}' >> f", if persons.ends_with('\n') { "" } else { ending }));
        p.refused("conflict", &["promote", "-m", "x"]);
        p.ok(&["undo", "--hunk", &ids(&p)[0]]);
        assert_eq!(p.text("f"), persons);
        p.ok(&["redo"]);
        p.ok(&["promote", "--split", "-m", "x"]);
        assert_eq!(p.git(&["show", "HEAD:f"]), expected);
    }
}

#[test]
fn work_that_is_undone_stays_away_when_the_work_over_it_goes() {
    for bobs in ["sed s/anns/00005/ f > t; mv t f", "sed /added/d f > t; mv t f"] {
        let p = project();
        run(&p, "ann", "sed s/00005/anns/ f > t; mv t f; echo added >> f; echo new > g");
        run(&p, "bob", bobs);
        ["ann", "bob"].into_iter().for_each(|by| drop(p.ok(&["undo", "--all", "--by", by])));
        assert_eq!(p.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn undone_work_leaves_the_index_and_the_persons_stays_staged() {
    let p = Project::unread(&[("f", &numbered(40)), ("gone", "1\n"), ("from", "2\n")]);
    by_hand(&p, "f", "00030", "staged");
    p.git(&["add", "f"]);
    p.ok(&["turn", "--session", "ann"]);
    run(&p, "ann", "sed s/00005/first/ f > t; mv t f; echo 3 > new; git rm -q gone; git mv from to; git add -A");
    change(&p, "ann", "f", "first", "second");
    p.ok(&["undo", "--turn"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "M  f");
    assert_eq!(p.text("f"), with(&[("00030", "staged")]));
}

#[test]
fn conflict_markers_come_back_only_while_the_persons_own_merge_is_under_way() {
    for (is_the_persons, is_committed) in [(true, false), (true, true), (false, false), (false, true)] {
        let p = Project::unread(&[("f", "0\n")]);
        p.sh("git switch -qc other; echo theirs > f; git commit -qam a; git switch -q main; echo ours > f; git commit -qam b");
        p.sh(if is_the_persons { "! git merge other" } else { ":" });
        p.ok(&["turn", "--session", "ann"]);
        run(&p, "ann", if is_the_persons { ":" } else { "git merge other >/dev/null; :" });
        run(&p, "ann", "echo both > f; echo 1 > new");
        run(&p, "ann", if is_committed { "git commit -qam merged" } else { ":" });
        let reply = p.ok(&["undo", "--turn"]);
        let has_markers = p.text("f").contains("<<<<<<<");
        assert_eq!(
            (has_markers, reply.warned("not_restored"), p.exists("new")),
            (is_the_persons && !is_committed, !has_markers, false)
        );
    }
}

#[test]
fn one_end_of_a_move_between_files_is_not_undone_alone() {
    let p = Project::unread(&[("f", "1\n"), ("g", "2\n")]);
    p.put("f", "1\nthe persons own important line\n");
    p.ok(&["turn", "--session", "ann"]);
    run(&p, "ann", "tail -1 f >> g; echo 1 > f");
    p.refused("conflict", &["undo", "--turn", "--path", "g"]).says("--path f");
    p.ok(&["undo", "--turn"]);
}

#[test]
fn no_undo_doubles_lines_or_revives_one_in_a_block_that_is_gone() {
    for (anns, persons) in [("a\nnew\nb\nc\n\n\nz\n", "a\n  new\n\n  b\n  c\n\nz\n"), ("a\nold\nc\n\n\nz\n", "a\nz\n")]
    {
        let p = Project::unread(&[("f", "a\nold\nb\nc\n\n\nz\n")]);
        run(&p, "ann", &format!("printf '{anns}' > f"));
        p.put("f", persons);
        p.refused("conflict", &["undo", "--by", "ann"]);
    }
}

#[test]
fn an_undo_leaves_another_turns_staged_work_staged() {
    let p = project();
    for (old, new) in [("00005", "first"), ("first", "second"), ("00030", "other")] {
        p.ok(&["turn", "--session", "ann"]);
        change(&p, "ann", "f", old, new);
        p.git(if new == "first" { &["add", "f"] } else { &["status"] });
    }
    p.ok(&["undo", "--turn"]);
    assert!(p.git(&["show", ":f"]).contains("first"));
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn rejecting_either_half_of_a_move_moves_the_line_back() {
    for half in 0..2 {
        let p = project();
        run(&p, "ann", "(sed 3d f; sed -n 3p f) > t; mv t f");
        p.ok(&["undo", "--hunk", &ids(&p)[half]]);
        assert_eq!(p.text("f"), numbered(40));
    }
}

#[test]
fn indenting_a_line_of_python_is_a_change_of_the_persons() {
    let p = Project::unread(&[("f.py", "a = 1\n")]);
    run(&p, "ann", "printf 'if a:\\n    one()\\n    two()\\n' >> f.py");
    by_hand(&p, "f.py", "    two", "two");
    p.refused("stale", &["restore", "HEAD"]);
}
