//! Names and links on the temporary directory's own disk.

use crate::support::Project;

#[test]
fn a_name_that_only_looks_the_same_is_pointed_out() {
    let p = Project::unread(&[("plan\u{a0}b", "x\n")]);
    p.refused("not_found", &["read", "plan b"]).says("U+00A0");
    p.no_edit("not_found", "plan b", "x", "y", &[]).says("U+00A0");
    assert!(p.ok(&["write", "plan b", "--text", "x"]).warned("lookalike"));
    assert!(!p.ok(&["write", "plan c", "--text", "x"]).warned("lookalike"));
}

#[test]
fn without_a_mount_a_command_that_finds_the_project_is_refused_or_seen() {
    let p = Project::unread(&[("f", "one\n")]).configured("[stage]\nmount = 'never'\n");
    p.link("../my link", &p.root);
    let link = p.scratch.join("my link");
    for path in [format!("'{}/f'", link.display()), format!("{}/f", link.display()).replace(' ', "\\ ")] {
        p.refused("bad_request", &["run", "--dry-run", "--", "sh", "-c", &format!("echo two > {path}")]);
    }
    p.put("script", format!("echo two > '{}/f'", link.display()));
    let reply = p.ok(&["run", "--dry-run", "--", "sh", "script"]);
    assert!(reply.warned("project_changed"));
    assert_eq!(p.ok(&["status"])["pending"], serde_json::json!([]), "it may as well be a person's work");
    let advice = reply.content().split('`').find_map(|part| part.strip_prefix("editgate restore")).unwrap();
    p.ok(&Vec::from_iter(["restore"].into_iter().chain(advice.replace("PATH", "f").split_whitespace())));
    assert_eq!(p.text("f"), "one\n");
}
