//! Verifiers under `check`.

use super::{NONE, errors, of_severity};
use crate::support::{BINARY, Project, REJECTS_BAD, numbered};

#[test]
fn verifiers_see_what_is_staged_and_not_the_working_tree() {
    let project = Project::unread(&[("a.txt", "ok\n"), ("f.txt", "ok\n")]).configured(REJECTS_BAD);
    project.put("a.txt", "fine\n");
    project.put("f.txt", "BAD\n");
    project.git(&["add", "-A"]);
    project.put("f.txt", "mended\n");
    assert_eq!(errors(&project, &[]), ["verify_failed f.txt"]);
    project.refused("findings", &["check"]).says("f.txt:1:BAD");
    assert_eq!(errors(&project, &["--no-verify"]), NONE);
    assert_eq!(errors(&project, &["--worktree"]), NONE);
    project.git(&["add", "-A"]);
    project.put("untracked.txt", "BAD\n");
    assert_eq!(errors(&project, &[]), NONE);
}

#[test]
fn a_failure_is_put_at_the_file_that_the_verifier_names() {
    let project = Project::unread(&[]).configured(REJECTS_BAD);
    project.put("a.txt", "fine\n");
    project.put("data.txt", "BAD\n");
    assert_eq!(errors(&project, &["--worktree"]), ["verify_failed data.txt"]);
}

#[test]
fn a_range_starts_at_the_merge_base_and_cannot_switch_off_its_own_checks() {
    let project = Project::unread(&[("f.txt", "ok\n"), ("grows.md", "x\n")]);
    project.git(&["branch", "topic"]);
    project.put("grows.md", numbered(200));
    let project = project.configured(REJECTS_BAD);
    project.git(&["checkout", "-q", "topic"]);
    project.put("f.txt", "BAD\n");
    project.put(".editgate.toml", "not even TOML");
    project.git(&["add", "-A"]);
    project.git(&[
        "commit",
        "-qm",
        "Break it\n\nEditgate-Allow: verify_failed f.txt\nEditgate-Allow: already_failing f.txt",
    ]);
    assert_eq!(errors(&project, &["--range", "main..topic"]), ["verify_failed f.txt"]);
}

#[test]
fn a_verifier_that_only_warns_gives_a_warning_and_the_next_one_runs() {
    let project =
        Project::unread(&[]).configured("[[verify]]\nrun = 'false'\non_fail = 'warn'\n[[verify]]\nrun = 'true'\n");
    project.put("f", "");
    let reply = project.ok(&["check", "--worktree"]);
    assert_eq!(of_severity(&reply, "warning"), ["verify_failed f"]);
    assert_eq!(reply["verifiers"][1]["status"], "passed");
}

#[test]
fn a_failure_that_the_gate_let_through_as_old_is_lifted() {
    let project = Project::new(&[("old.txt", "BAD\n"), ("f.txt", "1\n")]).configured(REJECTS_BAD);
    project.edit("f.txt", "1", "2", &["--allow", "already_failing"]);
    assert_eq!(errors(&project, &["--worktree"]), NONE);
    project.put("f.txt", "3\n");
    assert_eq!(errors(&project, &["--worktree"]), ["verify_failed f.txt"]);
}

#[test]
fn as_a_verifier_it_judges_the_change_and_does_not_wait_for_itself() {
    let config = format!("[[verify]]\nrun = \"'{BINARY}' check --worktree\"\n");
    let mut project = Project::new(&[("f", "1\n")]).configured(&config);
    project.env.insert("EDITGATE_LOCK_TIMEOUT".into(), "1s".into());
    project.no_edit("verify_failed", "f", "1", "<<<<<<< ours", &[]).says("conflict_marker");
    project.edit("f", "1", "2", &[]);
}

#[test]
fn a_verifier_that_cannot_run_never_passes_and_hides_no_finding() {
    let project = Project::unread(&[]).configured("[[verify]]\nrun = 'no-such-program'\n");
    project.put("f", "fine\n");
    project.refused("verify_unavailable", &["check", "--worktree"]);
    project.put("f", "<<<<<<< ours\n");
    assert!(project.refused("findings", &["check", "--worktree"]).warned("verify_unavailable"));
}

#[test]
fn a_submodule_whose_working_files_are_not_the_recorded_ones_is_reported() {
    let library = Project::unread(&[("f.txt", "ok\n")]);
    let project = Project::unread(&[]).configured(REJECTS_BAD);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", library.root.to_str().unwrap(), "sub"]);
    assert!(!project.ok(&["check"]).warned("submodule_differs"));
    project.put("sub/f.txt", "other\n");
    assert!(project.ok(&["check"]).warned("submodule_differs"));
    project.commit();
    let differs = || project.ok(&["check", "--range", "HEAD~..HEAD"]).warned("submodule_differs");
    assert!(differs());
    project.git(&["-C", "sub", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-am", "on"]);
    assert!(differs());
    project.git(&["submodule", "update"]);
    assert!(!differs());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_name_that_cannot_be_given_to_a_verifier_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::unread(&[]).configured("[[verify]]\nrun = \"! grep BAD {files}\"\n");
    std::fs::write(project.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")), "BAD\n").unwrap();
    project.git(&["add", "-A"]);
    assert!(project.ok(&["check"]).says("not UTF-8").warned("skipped"));
}
