//! `undo` takes nobody else's work with it.

use crate::support::Project;

const FAR: &str = "a\n.\n.\n.\n.\nz\n";

#[test]
fn it_walks_back_and_undoing_an_undo_redoes() {
    let p = Project::new(&[("f", "0\n")]);
    let first = p.edit("f", "0", "1", &[]).rev();
    p.edit("f", "1", "2", &[]);
    assert_eq!(p.ok(&["undo", "--dry-run"]).code(), "dry_run");
    p.ok(&["undo"]);
    let undone = p.ok(&["rollback"]).rev();
    assert_eq!(p.text("f"), "0\n");
    p.refused("nothing_to_undo", &["undo"]);
    p.refused("nothing_to_undo", &["undo", &first]);
    p.refused("bad_request", &["undo", &p.revisions("observed")[0]]);
    p.ok(&["undo", &undone]);
    assert_eq!(p.text("f"), "1\n");
    p.ok(&["undo"]);
    p.ok(&["write", "f", "--text", "the session stayed fresh\n"]);
}

#[test]
fn it_follows_a_file_that_others_have_moved_and_never_doubles_it() {
    let p = Project::new(&[("f", FAR)]);
    p.edit("f", "a", "A", &[]);
    p.ok(&["mv", "f", "g"]);
    p.ok(&["mv", "g", "h", "--session=other", "--allow=not_read"]);
    p.refused("conflict", &["undo"]).says("moved to h");
    p.ok(&["undo", &p.revisions("edit")[2]]);
    assert_eq!(Vec::from_iter(p.tree().into_keys()), ["h"]);
    assert_eq!(p.text("h"), FAR);
}

#[test]
fn a_move_never_takes_back_another_file_that_has_the_name_now() {
    let p = Project::new(&[("f", FAR)]);
    p.ok(&["mv", "f", "g", "--session=one", "--allow=not_read"]);
    p.ok(&["mv", "g", "h", "--allow=not_read"]);
    p.ok(&["write", "g", "--text", "theirs"]);
    p.refused("conflict", &["undo", "--by=one"]).says("moved to h");
    p.ok(&["rm", "h", "--session=one", "--allow=not_read"]);
    p.refused("conflict", &["undo", "--by=one", "--all"]).says("moved to h");
}

#[test]
fn a_file_that_has_become_a_link_stays_one() {
    let p = Project::new(&[("f", FAR)]);
    p.ok(&["mv", "f", "g"]);
    p.remove("g");
    p.link("g", "elsewhere");
    p.ok(&["undo"]);
    assert!(p.root.join("f").is_symlink());
}

#[test]
fn a_move_among_other_changes_goes_back_with_later_work() {
    let p = Project::new(&[("f", FAR), ("other", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.ok(&["mv", "f", "g"]);
    p.edit("g", "a", "A", &[]);
    p.edit("other", "1", "2", &[]);
    p.ok(&["tx", "commit"]);
    p.put("g", p.text("g").replace('z', "Z"));
    p.ok(&["undo"]);
    assert_eq!((p.text("f"), p.get("g"), p.text("other")), (FAR.replace('z', "Z"), None, "1\n".into()));
}

#[test]
fn line_endings_that_a_checkout_has_converted_since_are_no_conflict() {
    let p = Project::new(&[("f", FAR)]);
    p.edit("f", "a", "A", &[]);
    p.put("f", p.text("f").replace('\n', "\r\n"));
    p.ok(&["undo"]);
    assert_eq!(p.text("f"), FAR.replace('\n', "\r\n"));
}

#[test]
fn all_of_one_session_goes_and_the_work_of_others_stays() {
    let p = Project::unread(&[("f", FAR), ("g", "1\n")]);
    for (session, old, new) in [("--session=agent-one", "a", "A"), ("--session=agent-two", "z", "Z")] {
        p.ok(&["read", "f", session]);
        p.edit("f", old, new, &[session]);
    }
    p.ok(&["write", "made/deep/file", "--text", "x\n", "--session=agent-one"]);
    p.put("g", "staged\n");
    p.git(&["add", "g"]);
    let state = p.git_state();
    p.refused("bad_request", &["undo", "--all"]).says("--by default");
    p.refused("bad_request", &["undo", "--all", "--by", "agent"]).says("agent-two");
    p.ok(&["undo", "--all", "--by", "agent-o"]);
    assert_eq!((p.text("f"), p.text("g"), p.exists("made")), (FAR.replace('z', "Z"), "staged\n".into(), false));
    assert_eq!((p.git_state(), p.revisions("undo").len()), (state, 1));
}

#[test]
fn an_overlap_is_a_conflict_unless_markers_are_asked_for() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.put("f", "3\n");
    p.refused("conflict", &["undo"]).says("at line 1");
    assert!(p.ok(&["undo", "--markers"]).warned("conflict"));
    assert!(p.text("f").starts_with("<<<<<<< now\n3\n"));
}

#[test]
fn a_created_file_that_someone_changed_is_not_removed() {
    let p = Project::new(&[]);
    p.ok(&["write", "f", "--text", "1\n"]);
    p.put("f", "1\ntyped\n");
    p.refused("conflict", &["undo"]);
    p.refused("conflict", &["undo", "--markers"]);
}

#[test]
fn it_merges_in_utf_16_and_keeps_a_mode_set_since() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let p = Project::new(&[]);
    p.put("f", utf16(FAR));
    p.ok(&["read", "f"]);
    p.edit("f", "a", "\u{e9}", &[]);
    p.put("f", utf16(&FAR.replace('a', "\u{e9}").replace('z', "typed")));
    p.chmod("f", 0o600);
    p.ok(&["undo"]);
    assert_eq!((p.get("f").unwrap(), p.mode("f")), (utf16(&FAR.replace('z', "typed")), 0o600));
}

#[test]
fn a_move_goes_back_with_what_was_typed_since() {
    let p = Project::new(&[("from", "1\n")]);
    p.ok(&["mv", "from", "d/to"]);
    p.put("d/to", "typed\n");
    p.ok(&["undo"]);
    assert_eq!((p.text("from"), p.exists("d")), ("typed\n".into(), false));
}

#[test]
fn a_change_taken_out_by_hand_does_not_block_the_next_undo() {
    let p = Project::new(&[("f", "1\n"), ("g", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.edit("g", "1", "2", &[]);
    p.put("g", "1\n");
    assert_eq!(p.ok(&["undo"]).code(), "unchanged");
    p.ok(&["undo"]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn it_skips_verifiers_and_content_guards_but_not_the_path_policy() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", &"long\n".repeat(1_000), &[]);
    p.put(".editgate.toml", "[paths]\nprotect = [\"f\"]\n");
    p.refused("protected", &["undo"]);
    p.put(".editgate.toml", "[[verify]]\nrun = \"false\"\n");
    p.ok(&["undo"]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn a_change_that_was_only_stashed_can_still_be_undone() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.git(&["stash", "-q"]);
    assert_eq!(p.ok(&["undo"]).code(), "unchanged");
    p.git(&["stash", "pop", "-q"]);
    p.ok(&["undo", "--key", "k"]);
    assert_eq!(p.text("f"), "1\n");
    p.refused("key_reused", &["undo", "--key", "k", "--session", "other"]);
}

#[test]
fn a_removed_file_comes_back_with_its_owner_and_extended_attributes() {
    use std::os::unix::fs::MetadataExt;
    let p = Project::new(&[("f", "1\n")]);
    let file = p.root.join("f");
    // Not every file system has extended attributes, and only root can give a file away.
    let _ = xattr::set(&file, "user.origin", b"\0\xff");
    let _ = std::os::unix::fs::chown(&file, Some(65534), Some(65534));
    let facts = || (file.metadata().unwrap().uid(), xattr::get(&file, "user.origin").ok().flatten());
    let before = facts();
    p.ok(&["rm", "f"]);
    p.ok(&["undo"]);
    assert_eq!(facts(), before);
}
