//! Histories that earlier releases wrote, which every later one has to open whole.

use std::path::Path;

use serde_json::json;

use crate::support::{Project, finish};

#[test]
fn a_history_in_format_1_opens_replays_undoes_and_restores() {
    let p = Project::plain();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/history-1/project.tar.gz");
    assert!(finish(p.program("tar", &["-xpzf", fixture.to_str().unwrap()]), "").status.success());
    let log = p.ok(&["log"]);
    let kinds: Vec<_> =
        log["revisions"].as_array().unwrap().iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["edit", "undo", "edit", "edit", "observed", "edit", "observed", "edit", "observed"]);
    p.history(&["fsck", "--strict"]);
    p.ok(&["show", "first"]).says("Shout").says("grep -q ONE notes.txt");

    let replay = p.ok(&["append", "notes.txt", "--text", "six\n", "--key", "sixth"]);
    assert_eq!(
        (&replay["replayed"], p.text("notes.txt")),
        (&json!(true), "ONE\ntwo\nthree\ntyped\nfive\nsix\n".into())
    );
    p.ok(&["tx", "commit", "--session", "holder"]);
    assert_eq!(p.text("held.txt"), "held\n");
    p.edit("notes.txt", "six", "6", &["--session", "reader", "--dry-run"]);

    p.ok(&["undo", "--all", "--by", "one"]);
    assert_eq!(p.text("notes.txt"), "one\ntwo\nthree\ntyped\nfive\nsix\n");
    p.ok(&["restore", "first", "--force"]);
    assert_eq!(
        (p.text("notes.txt"), p.text("run.sh"), p.mode("run.sh")),
        ("ONE\ntwo\nthree\nfour\nfive\n".into(), "exit\r\n".into(), 0o750)
    );
    assert!(!p.exists("bin") && !p.exists("held.txt"));
}
