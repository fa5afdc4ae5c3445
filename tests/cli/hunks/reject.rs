//! `undo --hunk`, `--path` and `--pending`.

use super::*;
use crate::support::Agent;

#[test]
fn a_rejected_hunk_gives_way_to_what_its_session_replaced() {
    let p = project();
    by_hand(&p, "f", "00005", "typed");
    change(&p, "ann", "f", "00020", "anns");
    for (old, new) in [("typed", "first"), ("first", "second"), ("anns", "bobs")] {
        change(&p, "bob", "f", old, new);
    }
    let all = ids(&p);
    p.ok(&["undo", "--hunk", &all[0], &all[1]]);
    assert_eq!(p.text("f"), with(&[("00005", "typed"), ("00020", "anns")]));
    assert_eq!(field(&hunks(&p), "session"), ["ann"]);
    p.ok(&["undo", &p.revisions("undo")[0]]);
    assert_eq!(ids(&p), all);
}

#[test]
fn creating_removing_moving_and_chmod_are_hunks_too() {
    let p = Project::unread(&[("gone", "1\n"), ("from", "2\n"), ("script", "3\n"), ("image", "\0old")]);
    p.chmod("gone", 0o600);
    let before = p.tree();
    let script = "rm gone; mv from to; chmod +x script; printf '\\0new' > image; mkdir d; : > d/empty; ln -s to link";
    p.ok(&["record", "--", "sh", "-c", script]);
    assert_eq!(field(&hunks(&p), "path"), ["d/empty", "gone", "image", "link", "script", "to"]);
    for id in ids(&p) {
        p.ok(&["undo", "--hunk", &id]);
    }
    assert_eq!((p.tree(), p.exists("d")), (before, false));
}

#[test]
fn a_hunk_comes_out_of_a_file_as_people_save_it() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form<'_>; 4] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().into(),
        &utf16,
    ];
    for form in forms {
        let p = Project::unread(&[]);
        p.put("f", form("a\nb\nc\n"));
        p.commit();
        change(&p, "ann", "f", "a", "first\na");
        change(&p, "bob", "f", "b", "B");
        change(&p, "ann", "f", "c", "c\nlast");
        let all = ids(&p);
        p.ok(&["undo", "--hunk", &all[0], &all[2]]);
        assert_eq!(p.get("f").unwrap(), form("a\nB\nc\n"));
    }
}

#[test]
fn a_revision_is_undone_beside_later_lines_and_after_some_of_it_was_rejected() {
    let p = project();
    p.ok(&["turn", "--session", "ann"]);
    for (old, new) in [("00005", "first"), ("first", "second"), ("00020", "kept")] {
        change(&p, "ann", "f", old, new);
    }
    by_hand(&p, "f", "00021", "typed");
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    p.ok(&["undo", "--turn"]);
    assert_eq!(p.text("f"), with(&[("00021", "typed")]));
}

#[test]
fn an_edit_is_taken_out_of_the_file_that_was_moved_and_not_of_its_successor() {
    let p = project();
    change(&p, "ann", "f", "00005", "new");
    p.ok(&["mv", "f", "g", "--allow", "not_read"]);
    p.ok(&["write", "f", "--text", &with(&[("00005", "new"), ("00030", "other")])]);
    p.ok(&["undo", "--by", "ann"]);
    assert_eq!((p.text("g"), p.text("f").contains("new")), (numbered(40), true));

    change(&p, "ann", "g", "00007", "again");
    std::fs::rename(p.root.join("g"), p.root.join("h")).unwrap();
    p.ok(&["undo", "--by", "ann"]);
    assert_eq!((p.text("h"), p.exists("g")), (numbered(40), false));
}

#[test]
fn a_path_narrows_an_undo_and_leaves_the_rest_to_undo() {
    let p = Project::unread(&[("f", "0\n"), ("g", "0\n")]);
    for value in 1..=2 {
        p.ok(&["record", "--", "sh", "-c", &format!("echo {value} | tee f > g")]);
    }
    for left in ["1\n", "0\n"] {
        p.ok(&["undo", "--path", "f"]);
        assert_eq!([p.text("f"), p.text("g")], [left, "2\n"]);
    }
    p.refused("nothing_to_undo", &["undo", "--path", "f"]);
    p.ok(&["undo"]);
    assert_eq!([p.text("f"), p.text("g")], ["0\n", "1\n"]);
}

#[test]
fn committed_lines_go_only_with_a_warning_and_never_with_pending() {
    let p = project();
    let start = p.ok(&["checkpoint", "start"]).str("head").to_owned();
    p.ok(&["--session", "ann", "record", "--", "sh", "-c", "echo early >> f; git commit -qam early"]);
    change(&p, "ann", "f", "00040", "late");
    for command in [&["undo", "--all", "--by", "ann"][..], &["restore", &start]] {
        assert!(p.ok(&[command, &["--dry-run"]].concat()).warned("reverts_commit"));
    }
    assert!(!p.ok(&["undo", "--all", "--by", "ann", "--pending"]).warned("reverts_commit"));
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_agent_hears_once_of_what_someone_else_took_back() {
    let p = project();
    let agent = Agent::new(&p, "ann");
    agent.prompt("Change it").nothing();
    agent.subagent("helper").shell("echo new > g").nothing();
    agent.shell("echo new > h").nothing();
    p.ok(&["undo", "--session", "ann"]);
    agent.prompt("Go on").nothing();
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    agent.prompt("Go on").warned("taken_back", "in g ");
    agent.prompt("And on").nothing();
}

#[test]
fn a_rewrite_around_a_persons_change_is_one_hunk() {
    let line = numbered(40).split_inclusive('\n').nth(8).unwrap().to_owned();
    for (mine, command) in [("mine\n", "sed 's/^/  /' f > t && mv t f"), ("mine\n", "rm f"), ("", "rm f")] {
        let p = project();
        by_hand(&p, "f", &line, mine);
        let before = p.text("f");
        p.ok(&["record", "--session", "ann", "--", "sh", "-c", command]);
        let [id] = &ids(&p)[..] else { panic!("{:?}", hunks(&p)) };
        p.refused("conflict", &["promote", "--hunk", id, "-m", "x"]);
        p.ok(&["undo", "--hunk", id]);
        assert_eq!(p.text("f"), before);
    }
}

#[test]
fn pending_work_goes_by_its_hunks_where_its_revisions_cannot() {
    let undo = ["undo", "--all", "--by", "ann", "--pending"];
    let p = project();
    change(&p, "ann", "f", "00003", "dropped");
    p.ok(&["gc", "--keep", "0s"]);
    change(&p, "ann", "f", "00009", "kept");
    change(&p, "bob", "f", "00020", "other");
    p.ok(&undo);
    assert_eq!(p.text("f"), with(&[("00020", "other")]));

    let p = project();
    change(&p, "ann", "f", "00003", "first");
    change(&p, "ann", "f", "00009", "second");
    by_hand(&p, "f", "second", "mine");
    p.ok(&undo);
    assert_eq!(p.text("f"), with(&[("00009", "mine")]));
}

#[test]
fn a_new_file_goes_with_the_lines_that_are_left_in_it() {
    let p = project();
    p.ok(&["record", "--session", "ann", "--", "sh", "-c", "echo first > new"]);
    change(&p, "bob", "new", "first\n", "first\nsecond\n");
    let [anns, bobs] = &ids(&p)[..] else { panic!("{:?}", hunks(&p)) };
    p.ok(&["undo", "--hunk", anns]);
    assert_eq!((p.text("new").as_str(), ids(&p)), ("second\n", vec![bobs.clone()]));
    p.ok(&["promote", "--split", "--by", "bob", "-m", "new"]);
    assert_eq!(p.git(&["show", "HEAD:new"]).trim(), "second");

    p.ok(&["record", "--session", "ann", "--", "sh", "-c", "echo first > other"]);
    by_hand(&p, "other", "first\n", "first\nmine\n");
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    assert_eq!((p.text("other").as_str(), ids(&p).len()), ("mine\n", 0));
}

#[test]
fn undo_follows_a_move_by_hand_that_a_later_edit_has_seen() {
    let p = project();
    change(&p, "ann", "f", "00001", "ann");
    p.sh("mv f g");
    change(&p, "bob", "g", "00020", "bob");
    p.ok(&["undo", "--by", "ann"]);
    assert_eq!((p.text("g"), p.exists("f")), (with(&[("00020", "bob")]), false));
}

#[test]
fn pending_turns_go_one_after_another_with_what_has_no_hunk() {
    let p = project();
    p.put("notes", "mine\n");
    p.ok(&["turn", "--session", "ann"]);
    change(&p, "ann", "f", "00001", "first");
    p.ok(&["turn", "--session", "ann"]);
    p.ok(&["record", "--session", "ann", "--", "rm", "notes"]);
    change(&p, "ann", "f", "00020", "second");
    change(&p, "ann", "f", "00030", "third");
    by_hand(&p, "f", "third", "mine");
    p.ok(&["undo", "--turn", "--pending", "--by", "ann"]);
    assert_eq!([p.text("f"), p.text("notes")], [with(&[("00001", "first"), ("00030", "mine")]), "mine\n".into()]);
    p.ok(&["undo", "--turn", "--pending", "--by", "ann"]);
    assert_eq!(p.text("f"), with(&[("00030", "mine")]));
}

#[test]
fn a_turn_that_conflicts_is_not_passed_over_for_an_older_one() {
    let p = project();
    for (session, old) in [("bob", "00001"), ("ann", "00020")] {
        p.ok(&["turn", "--session", session]);
        change(&p, session, "f", old, session);
    }
    by_hand(&p, "f", "ann", "mine");
    p.refused("conflict", &["undo", "--turn", "--pending"]);
}

#[test]
fn committed_lines_stay_in_a_file_that_another_session_has_moved_since() {
    let p = project();
    change(&p, "ann", "f", "00001", "committed");
    p.commit();
    change(&p, "ann", "f", "00020", "pending");
    p.ok(&["read", "f", "--session", "bob"]);
    p.ok(&["mv", "f", "g", "--session", "bob"]);
    p.ok(&["undo", "--all", "--pending", "--by", "ann"]);
    assert_eq!(p.text("g"), with(&[("00001", "committed")]));
}
