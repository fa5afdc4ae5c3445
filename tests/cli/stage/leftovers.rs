//! What was built from files that are not in the project decides no verdict. Other build output stays.

use super::{both_ways, verifier};
use crate::support::{Barrier, Project};

/// Runs all that it has ever built, as `tsc && node --test dist` does.
const TESTS: &str = "mkdir -p dist && cp src/* dist && for test in dist/*.sh; do sh $test || exit; done";
const FILES: [(&str, &str); 2] = [(".gitignore", "dist\n"), ("src/a.sh", "true # one\n")];

#[test]
fn a_refused_change_fails_no_later_one() {
    for setup in ["true", "mkdir dist; touch dist/CACHEDIR.TAG", "mkdir dist; cp src/* dist"] {
        both_ways(&FILES, &verifier(TESTS), |project| {
            project.shell(setup);
            project.built("touch dist/kept");
            project.refused("verify_failed", &["write", "src/b.sh", "--text", "false"]);
            project.edit("src/a.sh", "one", "two", &["--verify", "test -f dist/kept"]);
        });
    }
}

#[test]
fn a_verifier_that_uses_an_earlier_ones_output_is_blamed_rightly() {
    let config = verifier("mkdir -p dist; cp src/a.sh dist") + &verifier("sh dist/a.sh") + "remember = false\n";
    both_ways(&FILES, &config, |project| {
        project.no_edit("verify_failed", "src/a.sh", "true", "false", &[]);
        project.edit("src/a.sh", "one", "two", &["--dry-run"]);
        project.edit("src/a.sh", "one", "two", &[]);
    });
}

#[test]
fn a_dry_run_passes_no_later_change_and_what_it_overwrote_comes_back() {
    both_ways(&FILES, "", |project| {
        project.put("dist/own", "own\n");
        project.in_stage("echo other > dist/own; mkdir -p dist/made/empty; touch dist/made/file");
        project.in_stage("grep own dist/own; test ! -e dist/made");
    });
}

#[test]
fn a_killed_verifier_leaves_its_output_only_to_the_same_change() {
    for (again, test) in [("two", "test -e dist"), ("three", "test ! -e dist")] {
        let project = Project::new(&FILES);
        let barrier = Barrier::new(&project, "verifier");
        let script = format!("mkdir dist; touch dist/half; {}", barrier.shell());
        let mut gate = project.start(&["edit", "src/a.sh", "--old", "one", "--new", "two", "--verify", &script]);
        barrier.wait_for_arrival();
        gate.kill().unwrap();
        gate.wait().unwrap();
        project.edit("src/a.sh", "one", again, &["--verify", test]);
    }
}

#[test]
fn the_output_of_a_source_goes_with_it() {
    both_ways(&FILES, &verifier(TESTS), |project| {
        project.ok(&["write", "src/b.sh", "--text", "true"]);
        project.edit("src/a.sh", "true", "sh dist/b.sh", &[]);
        project.refused("verify_failed", &["rm", "src/b.sh"]);
        project.put("src/c.sh", "false");
        project.refused("verify_failed", &["verify"]);
        project.remove("src/c.sh");
        project.edit("src/a.sh", "one", "two", &[]);
    });
}
