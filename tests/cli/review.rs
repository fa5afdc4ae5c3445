//! `log`, `show`, `diff`, `status`, `sessions` and `git`.

use serde_json::json;

use crate::support::{Project, numbered};

#[test]
fn the_log_pages_and_narrows_by_path_and_session() {
    let p = Project::new(&[("d/f", &numbered(5))]);
    assert_eq!(p.ok(&["log"])["revisions"], json!([]));
    let revs: Vec<_> = (1..=5).map(|line| p.edit("d/f", &format!("line {line:05}"), "done", &[]).rev()).collect();
    let other = p.ok(&["write", "g", "--text", "x\n", "--session", "agent"]).rev();
    let page = p.ok(&["log", "d", "-n", "4"]);
    assert_eq!((page.str("head"), page.str("next")), (other.as_str(), revs[1].as_str()));
    let rest = p.ok(&["log", "d", "-n", "2", "--before", page.str("next")]);
    assert_eq!(
        (&rest["revisions"][0]["rev"], &rest["revisions"][1]["kind"], &rest["next"]),
        (&json!(revs[0]), &json!("observed"), &json!(null))
    );
    p.ok(&["log", "--by", "ag"])
        .says("1 revision")
        .says(&format!("{}  just now  agent  edit  create g  +1  -0", &other[..10]));
    p.refused("not_found", &["log", "--by", "nobody"]);
}

#[test]
fn a_message_cannot_forge_a_trailer_or_drive_the_terminal() {
    let p = Project::new(&[("f", "1\n")]);
    let rev = p.edit("f", "1", "2", &["-m", "x\x1b[2J\n\nEditgate-Session: forged", "--verify", "echo checked"]).rev();
    assert_eq!(p.history(&["log", "-1", "--format=%(trailers:key=Editgate-Session,valueonly)"]), "default");
    p.ok(&["show", &rev]).says("checked").says("+2");
    assert!(!p.raw(&["log"]).stdout.contains(&0x1b));
}

#[test]
fn the_diff_has_only_the_gates_changes() {
    let p = Project::new(&[("f", &numbered(30)), ("g", "1\n")]);
    let first = p.edit("f", "line 00001", "first", &[]).rev();
    p.put("f", p.text("f").replace("line 00015", "typed"));
    p.ok(&["read", "f", "--session", "agent"]);
    p.edit("f", "line 00030", "second", &["--session", "agent"]);
    p.edit("g", "1", "2", &[]);
    let has = |args: &[&str]| ["+first", "typed", "+second", "+2\n"].map(|text| p.ok(args).content().contains(text));
    assert_eq!(has(&["diff"]), [true, false, true, true]);
    assert_eq!(has(&["diff", "f"]), [true, false, true, false]);
    assert_eq!(has(&["diff", &first]), [false, false, true, true]);
    assert_eq!(has(&["diff", "--by", "agent"]), [false, false, true, false]);
    p.refused("unknown_revision", &["diff", "nowhere"]);
    p.commit();
    assert_eq!(has(&["diff"]), [false; 4]);
    assert_eq!(has(&["diff", "HEAD~1"]), [true, false, true, true]);
    p.put(".editgate.toml", "[paths]\nhide = [\"f\"]\n");
    assert_eq!(has(&["show", &first]), [false; 4]);
}

#[test]
fn status_and_sessions_say_who_has_what() {
    let p = Project::new(&[("f", "1\n"), ("g", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.put("g", "typed\n");
    p.ok(&["tx", "begin", "--session", "agent"]);
    let status = p.ok(&["status"]);
    assert_eq!(
        (&status["pending"], &status["stale"], &status["tx_open"]),
        (&json!(["f"]), &json!(["g"]), &json!(false))
    );
    let sessions = p.ok(&["sessions"]);
    let of = |id: &str| sessions["sessions"].as_array().unwrap().iter().find(|session| session["id"] == id).unwrap();
    assert_eq!((&of("default")["paths"], &of("agent")["tx_open"]), (&json!(["f"]), &json!(true)));
}

#[test]
fn git_may_read_and_push_the_history_but_not_change_it() {
    let p = Project::new(&[("f", "1\n")]);
    let rev = p.edit("f", "1", "2", &[]).rev();
    assert!(String::from_utf8(p.raw(&["git", "log", "-p"]).stdout).unwrap().contains("+2"));
    for args in [
        &["update-ref", "-d", "refs/heads/edits"][..],
        &["branch", "-D", "edits"],
        &["tag", "x"],
        &["-c", "alias.log=gc", "log"],
        &["prune"],
    ] {
        p.refused("protected", &[&["git"], args].concat());
    }
    p.refused(
        "git_failed",
        &["git", "push", "--force", p.history_path().to_str().unwrap(), "edits~1:refs/heads/edits"],
    );
    p.git(&["init", "-q", "--bare", "../backup"]);
    p.ok(&["git", "push", "../backup", "edits"]);
    assert_eq!(p.git(&["-C", "../backup", "rev-parse", "edits"]), rev);
}
