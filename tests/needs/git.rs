//! Git's newer formats.

use libtest_mimic::Trial;

use crate::need::REFTABLES;
use crate::support::Project;
use crate::support::check::{finds_truncation_and_verifies, made_with};

pub fn tests() -> Vec<Trial> {
    tests! {
        a_sha256_project_works: [],
        a_sha256_project_with_a_reftable_works: [REFTABLES],
        check_works_with_reftables: [REFTABLES],
    }
}

fn works_with(formats: &[&str]) {
    let p = Project::plain().init(formats, &[("f", "1\n")]);
    let head = p.git(&["rev-parse", "HEAD"]);
    p.in_stage(&format!("git log | grep {head}; test \"$(git status --porcelain)\" = '?? probe'"));
    p.ok(&["read", "f"]);
    let edit = p.edit("f", "1", "2", &["--verify", "grep -q 2 f"]);
    assert_eq!(edit["files"][0]["version"], p.version("f"));
    p.ok(&["show", &edit.rev()]).says(&format!("main at {}", &head[..10]));
    p.git(&["gc", "-q", "--prune=now"]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!(p.text("f"), "1\n");
}

fn a_sha256_project_works() {
    works_with(&["--object-format=sha256"]);
}

fn a_sha256_project_with_a_reftable_works() {
    works_with(&["--object-format=sha256", "--ref-format=reftable"]);
}

fn check_works_with_reftables() {
    finds_truncation_and_verifies(&made_with(&["--ref-format=reftable"]));
}
