//! Recovery from stale edits, the breaker, and incidents.

use serde_json::{Value, json};

use crate::support::{Project, REJECTS_BAD, Reply, finish, numbered};

const ON: &str = "[recovery]\nmode = \"on\"\n";

fn project(config: &str) -> Project {
    let p = Project::unread(&[("f.txt", &numbered(300))]).configured(config);
    go_stale(&p);
    p
}

fn go_stale(p: &Project) {
    p.ok(&["read", "f.txt"]);
    p.put("f.txt", p.text("f.txt") + "typed\n");
}

fn outcome(reply: &Reply) -> &str {
    reply["recovery"]["outcome"].as_str().unwrap_or("none")
}

#[test]
fn the_next_action_of_a_failed_attempt_works() {
    let p = project(ON);
    let pasted = "     1\ta\n     2\tb\n     3\tc\n";
    p.no_edit("line_numbers", "f.txt", "line 00001 of the document\n", pasted, &[]).says("--allow line_numbers");
    let lifted = p.edit("f.txt", "line 00001 of the document\n", pasted, &["--allow", "line_numbers"]);
    assert_eq!(outcome(&lifted), "recovered");

    let p = project(&format!("{ON}timeout = '200ms'\n"));
    p.no_edit("verify_timeout", "f.txt", "00001", "x", &["--verify", "sleep 600"]).says("Read f.txt again");
}

fn reasons(p: &Project) -> Vec<Value> {
    p.ok(&["incidents"])["incidents"].as_array().unwrap().iter().map(|incident| incident["reason"].clone()).collect()
}

#[test]
fn shadow_only_counts_and_off_does_nothing() {
    let p = project("");
    for (old, expected) in
        [("line 00001", "would_recover"), ("line", "declined"), ("line", "declined"), ("line", "declined")]
    {
        assert_eq!(outcome(&p.no_edit("stale", "f.txt", old, "x", &[])), expected);
    }
    let breaker = &p.ok(&["breaker", "status"])["breaker"];
    assert_eq!((&breaker["open"], &breaker["shadow"]), (&json!(false), &json!({"would_recover": 1, "declined": 3})));
    p.put(".editgate.toml", "[recovery]\nmode = \"off\"\n");
    assert_eq!(outcome(&p.no_edit("stale", "f.txt", "line 00001", "x", &[])), "none");
}

#[test]
fn a_recovery_leaves_evidence_that_outlasts_gc_and_does_not_make_the_file_seen() {
    let p = project(&format!("{REJECTS_BAD}{ON}"));
    let sha256 = || {
        let digest = <sha2::Sha256 as sha2::Digest>::digest(p.get("f.txt").unwrap());
        format!("sha256:{}", digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    assert_eq!(p.edit("f.txt", "line 00001", "x", &["--dry-run"]).code(), "dry_run");
    let (before, reply) = (sha256(), p.edit("f.txt", "line 00001", "x", &["--key", "k"]));
    let evidence = &reply.says("+typed")["recovery"]["evidence"];
    assert_eq!((outcome(&reply), &evidence["verification_exit_status"]), ("recovered", &json!(0)));
    assert_eq!([&evidence["before_digest"], &evidence["after_digest"]], [&json!(before), &json!(sha256())]);
    assert_eq!(p.edit("f.txt", "line 00001", "x", &["--key", "k"])["recovery"], reply["recovery"]);
    p.refused("partial_read", &["write", "f.txt", "--text", &numbered(300)]);
    assert!(reasons(&p).is_empty());
    for line in ["line 00003", "line 00005"] {
        go_stale(&p);
        p.edit("f.txt", line, "y", &[]);
    }
    assert_eq!(reasons(&p), ["recurred"]);
    p.ok(&["gc", "--keep", "0s"]);
    p.ok(&["show", evidence["diff_uri"].as_str().unwrap()]).says("+x of the document").says("+typed");
}

#[test]
fn each_condition_of_the_rule_declines() {
    let text = numbered(20);
    let typed = text.clone() + "typed\n";
    let cases = [
        ("src/same", text.replace("00001 of the", "00001 of a"), "line 00001", "x", "touches the edited lines"),
        ("src/beside", text.replace("00002", "two"), "line 00001", "x", "too close"),
        ("src/twice", text.clone() + "line 00001\n", "line 00001", "x", "now more than once"),
        ("src/unseen", typed.clone(), "typed", "x", "not in what was read"),
        ("src/whole", typed.clone(), text.trim_end(), "x", "whole file"),
        ("src/long", typed.clone(), "line 00001", "1\n2\n3\n4", "max_lines"),
        ("elsewhere", typed.clone(), "line 00001", "x", "paths"),
    ];
    let p = Project::new(&cases.each_ref().map(|case| (case.0, text.as_str())))
        .configured(&format!("{ON}paths = [\"src\"]\nmax_lines = 3\n"));
    for (name, outside, old, new, why) in &cases {
        p.put(name, outside);
        let reply = p.no_edit("stale", name, old, new, &[]);
        assert_eq!((outcome(reply.says(why)), &reply["recovery"]["escalate"]), ("declined", &json!(true)));
    }
    p.no_edit("stale", "src/long", "line 00001", "x", &["--all"]).says("every match");
    assert_eq!(outcome(&p.refused("stale", &["write", "src/long", "--text", &text])), "none");
}

#[test]
fn the_breaker_opens_tells_its_owner_and_closes_only_by_review() {
    let p = project(&format!("{REJECTS_BAD}{ON}incident_command = \"cat > ../told\"\n"));
    assert_eq!(outcome(&p.no_edit("verify_failed", "f.txt", "line 00001", "BAD", &[])), "failed");
    p.no_edit("stale", "f.txt", "line 00001", "BAD", &["--session", "default"]).says("has failed before");
    p.no_edit("verify_failed", "f.txt", "line 00002", "BAD", &["--trace-id", "trace-1"]);
    let told: Value = serde_json::from_str(&p.text("../told")).unwrap();
    assert_eq!(
        [&told["reason"], &told["rule_id"], &told["trace_id"]],
        ["breaker_open", "stale-edit-recovery", "trace-1"]
    );
    assert_eq!(outcome(&p.no_edit("stale", "f.txt", "line 00003", "x", &[])), "breaker_open");
    p.ok(&["read", "f.txt"]);
    p.edit("f.txt", "line 00003", "x", &[]);
    p.refused("cooling_down", &["breaker", "reset", "--reviewed-by", "owner"]);
    assert!(!finish(p.command(&["call"]), json!({"op": "breaker", "action": "reset"}).to_string()).status.success());
    p.ok(&["breaker", "reset", "--reviewed-by", "owner", "--force"]);
    go_stale(&p);
    assert_eq!(outcome(&p.edit("f.txt", "line 00005", "y", &[])), "recovered");
}

#[test]
fn an_incident_is_kept_when_its_command_fails_or_hangs() {
    for command in ["exit 1", "sleep 600"] {
        let p = project(&format!("{ON}timeout = \"200ms\"\nincident_command = \"{command}\"\n"));
        let warned = [(); 3].map(|()| p.no_edit("stale", "f.txt", "line", "x", &[]).warned("incident_command_failed"));
        assert_eq!((warned, reasons(&p)), ([false, false, true], vec![json!("breaker_open")]));
    }
}

#[test]
fn the_rules_timeout_ends_the_attempt() {
    let p = project(&format!("[[verify]]\nrun = \"sleep 600\"\n{ON}timeout = \"300ms\"\n"));
    assert_eq!(outcome(&p.no_edit("verify_timeout", "f.txt", "line 00001", "x", &[])), "failed");
}

#[test]
fn an_apply_that_names_its_file_in_two_ways_is_recovered() {
    let p = project(ON);
    let edit = |path, old| json!({"op": "edit", "path": path, "old_string": old, "new_string": "x"});
    let reply =
        p.json_with(&["apply"], json!([edit("f.txt", "line 00001"), edit("./f.txt", "line 00009")]).to_string());
    assert_eq!((reply.code(), outcome(&reply)), ("ok", "recovered"));
}

#[test]
fn gc_with_keep_drops_shadow_evidence_of_that_age() {
    let p = project("");
    let stale = p.no_edit("stale", "f.txt", "line 00001", "x", &[]);
    let uri = stale["recovery"]["evidence"]["diff_uri"].as_str().unwrap();
    for kept in [&["gc"][..], &["gc", "--keep", "1d"]] {
        p.ok(kept);
        p.ok(&["show", uri]);
    }
    p.ok(&["gc", "--keep", "0s"]);
    p.refused("not_found", &["show", uri]);
}
