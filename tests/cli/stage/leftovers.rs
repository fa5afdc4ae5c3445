//! What was built from files that are not in the project decides no verdict. Other build output stays.

use super::{both_ways, verifier};
use crate::support::{Agent, Barrier, Project};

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

/// Runs `test` once a builder has made output that the project has only in an older version.
fn with_a_builder(test: impl Fn(Project)) {
    let files = [(".gitignore", "dist\n"), ("src/a", "v1\n"), ("wanted", "v\n"), ("docs/a.md", ""), ("tool", "true\n")];
    let build = verifier("sh tool && cp src/a dist/a") + "paths = [\"src/*\"]\n";
    both_ways(&files, &(build + &verifier("grep -f wanted dist/a")), |project| {
        project.put("dist/a", "v1\n");
        project.edit("src/a", "v1", "v2", &[]);
        test(project);
    });
}

#[test]
fn output_that_a_refusal_removed_is_built_again_whatever_the_builders_paths() {
    with_a_builder(|project| {
        project.no_edit("verify_failed", "src/a", "v2", "broken", &[]);
        project.ok(&["run", "touch", "dist/a"]);
        project.no_edit("verify_failed", "wanted", "v", "v1", &[]);
        project.edit("wanted", "v", "v2", &[]);
    });
}

#[test]
fn output_that_went_with_a_source_is_built_again() {
    with_a_builder(|project| {
        project.edit("wanted", "v", "v2", &[]);
        project.ok(&["rm", "docs/a.md"]);
    });
}

#[test]
fn output_is_built_again_once_the_person_has_changed_its_sources() {
    with_a_builder(|project| {
        project.sh("echo v3 > src/a; git commit -qam mine");
        project.no_edit("verify_failed", "wanted", "v", "v2", &[]);
        project.edit("wanted", "v", "v3", &[]);
    });
}

#[test]
fn a_builder_that_has_never_run_builds_what_a_later_verifier_lacks() {
    for only_new in [true, false] {
        let test = verifier("grep -qf wanted dist/a || { echo 'test:1: error: no match'; false; }");
        let config = verifier(BUILD) + "paths = [\"src/*\"]\n" + &test + &format!("only_new = {only_new}\n");
        let project = || Project::new(&[BUILT[0], BUILT[1], ("wanted", "g\n")]).configured(&config);
        project().no_edit("verify_failed", "wanted", "g", "evil", &[]);
        project().edit("wanted", "g", "good", &[]);
        project().ok(&["doctor"]).says("on broken files");
    }
}

#[test]
fn a_pass_after_a_failed_build_verifies_nothing_and_the_build_is_tried_again() {
    with_a_builder(|project| {
        project.sh("echo v3 > src/a; echo false > tool");
        project.ok(&["write", "one", "--text", "1"]).says("old output");
        let status = project.ok(&["status"]);
        assert_eq!(status["unverified"], serde_json::json!(["one"]));
        project.put("tool", "true\n");
        project.no_edit("verify_failed", "wanted", "v", "v2", &[]);
    });
}

#[test]
fn a_pass_after_a_build_that_could_not_run_is_not_remembered() {
    let build = verifier(&format!("test ! -e ../away || exit 127; {BUILD}")) + "name = 'build'\nwhen = 'finish'\n";
    let config = build + &verifier("grep good dist/a") + "when = 'finish'\n";
    let project = Project::new(&BUILT).configured(&config);
    let agent = Agent::new(&project, "ann");
    agent.write("src/a", "good!\n").unwrap();
    agent.stop().unwrap().ended("passed");
    agent.write("src/a", "evil\n").unwrap();
    project.sh("touch ../away");
    assert!(agent.stop().is_err());
    project.ok(&["status"]).says("`build` did not pass before it");
    project.sh("rm ../away");
    project.refused("verify_failed", &["promote", "-m", "x"]);
}

#[test]
fn a_verifier_that_only_warns_leaves_no_later_one_unchecked() {
    let lint = verifier(&format!("{BUILD}; false")) + "paths = [\"src/*\"]\non_fail = 'warn'\n";
    let project = Project::new(&BUILT).configured(&(lint + &verifier("true")));
    project.edit("src/a", "good", "better", &[]);
    project.ok(&["write", "notes", "--text", "a"]).says("verified by");
}

#[test]
fn a_build_is_tried_again_once_anything_may_have_mended_it() {
    for (tool, only_new) in [("tool", true), (".env", false)] {
        let files = [(".gitignore", "dist\n.env\n"), ("src/a", "v1\n"), ("wanted", "v\n")];
        let build = verifier(&format!("sh {tool} && {{ {BUILD}; }}"))
            + &format!("paths = [\"src/*\"]\nonly_new = {only_new}\n");
        let project = Project::new(&files).configured(&(build + &verifier("grep -f wanted dist/a")));
        project.put(tool, "true\n");
        project.edit("src/a", "v1", "v2", &[]);
        project.ok(&["write", "notes", "--text", "a"]);
        project.sh(&format!("echo v3 > src/a; echo 'echo tool:1: error; false' > {tool}"));
        project.edit("wanted", "v", "v2", &["--dry-run"]);
        project.put(tool, "true\n");
        project.no_edit("verify_failed", "wanted", "v", "v2", &[]);
    }
}

#[test]
fn a_first_build_that_failed_before_it_wrote_anything_is_tried_again() {
    let build = verifier(&format!("grep good src/a && {{ {BUILD}; }}")) + "paths = [\"src/*\"]\n";
    let project = Project::new(&BUILT).configured(&(build + &verifier("cat dist/a")));
    project.put("src/a", "broken\n");
    project.refused("verify_failed", &["verify"]);
    project.put("src/a", "good\n");
    project.ok(&["write", "notes", "--text", "a"]);
}

#[test]
fn output_in_a_hidden_cache_or_among_packages_is_of_the_present_sources() {
    for dir in [".editgate-cache", "node_modules/.generated", "node_modules/generated"] {
        let files = [(".gitignore", "node_modules\n.editgate-cache\n"), ("src/a", "v1\n"), ("wanted", "v\n")];
        let build =
            verifier(&format!("mkdir -p {dir}; touch {dir}/CACHEDIR.TAG; cp src/a {dir}")) + "paths = [\"src/*\"]\n";
        both_ways(&files, &(build + &verifier(&format!("grep -f wanted {dir}/a"))), |project| {
            project.put("node_modules/package/index.js", "\n");
            project.edit("src/a", "v1", "v2", &[]);
            project.ok(&["write", "notes", "--text", "a"]);
            project.put("src/a", "v3\n");
            project.no_edit("verify_failed", "wanted", "v", "v2", &[]);
        });
    }
}

#[test]
fn a_verifier_that_writes_only_its_own_caches_runs_only_for_its_paths() {
    let script = "mkdir -p .pytest_cache node_modules/.vite; touch .pytest_cache/CACHEDIR.TAG node_modules/.vite/x; ! grep -q mine src/a";
    let config = verifier(script) + "paths = [\"src/*\"]\n" + &verifier("! grep bad notes");
    both_ways(&[(".gitignore", "node_modules\n"), BUILT[1], ("notes", "a\n")], &config, |project| {
        project.put("node_modules/package/index.js", "\n");
        project.edit("src/a", "good", "better", &[]);
        // It would fail now, and leave the next change unverified.
        project.put("src/a", "mine\n");
        project.edit("notes", "a", "b", &[]).says("verified by");
    });
}

#[test]
fn a_program_that_has_never_been_built_is_built_for_the_verifier_that_runs_it() {
    let build = verifier("mkdir -p dist; echo true > dist/app; chmod +x dist/app") + "paths = [\"src/*\"]\n";
    Project::new(&BUILT).configured(&(build + &verifier("dist/app"))).ok(&["write", "notes", "--text", "a"]);
}

#[test]
fn a_build_that_the_person_has_broken_refuses_no_change_that_does_not_need_it() {
    let build = verifier(&format!("{BUILD}; grep good src/a")) + "paths = [\"src/*\"]\n";
    let lint = verifier("echo 'notes:1: error: old'; false") + "only_new = true\n";
    let project =
        Project::new(&[BUILT[0], BUILT[1], ("notes", "a\n")]).configured(&(build + &verifier("true") + &lint));
    project.edit("src/a", "good", "good!", &[]);
    project.put("src/a", "broken\n");
    project.edit("notes", "a", "a, b", &[]);
    project.ok(&["read", "src/a"]);
    project.edit("src/a", "broken", "good again", &[]);
}

#[test]
fn a_verifier_that_fails_for_want_of_a_build_shows_why_that_failed() {
    let files = [(".gitignore", "dist\n"), ("src/a", "v1\n"), ("tool", "true\n")];
    let build = verifier("sh tool && mkdir -p dist && cp src/a dist") + "paths = [\"src/*\"]\n";
    let project = Project::new(&files).configured(&(build + &verifier("cat dist/a") + "only_new = true\n"));
    project.edit("src/a", "v1", "v2", &[]);
    project.edit("src/a", "v2", "v3", &["--dry-run"]);
    project.no_edit("verify_failed", "tool", "true", "echo no compiler; false", &[]).says("no compiler");
}

const BUILD: &str = "mkdir -p dist; cp src/a dist";
const BUILT: [(&str, &str); 2] = [(".gitignore", "dist\n"), ("src/a", "good\n")];

#[test]
fn what_a_builder_made_without_the_change_does_not_pass_the_change() {
    let build = verifier(&format!("{BUILD}; echo 'lib.c:1: old error'; false")) + "only_new = true\n";
    both_ways(&BUILT, &(build + &verifier("grep good dist/a")), |project| {
        project.no_edit("verify_failed", "src/a", "good", "evil", &[]);
    });
}

#[test]
fn what_a_builder_made_with_the_work_does_not_make_its_failure_an_old_one() {
    let test =
        verifier("! grep -Hn evil dist/a | sed 's/:evil/: evil/' | grep .") + "when = \"finish\"\nonly_new = true\n";
    both_ways(&BUILT, &(verifier(BUILD) + &test), |project| {
        project.ok(&["read", "src/a", "--session", "ann"]);
        project.edit("src/a", "good", "evil", &["--session", "ann"]);
        assert!(Agent::new(&project, "ann").stop().is_err());
    });
}

#[test]
fn a_builder_whose_verdict_is_remembered_builds_that_tree_again() {
    both_ways(&BUILT, &verifier(BUILD), |project| {
        project.edit("src/a", "good", "evil", &[]);
        project.edit("src/a", "evil", "good", &[]);
        project.no_edit("verify_failed", "src/a", "good", "evil", &["--verify", "grep good dist/a"]);
    });
}

#[test]
fn output_that_goes_during_a_hosts_edit_is_built_again() {
    let build = verifier(BUILD) + "paths = [\"src/*\"]\n";
    let config = build + &verifier("cat {files}") + &verifier("grep better dist/a");
    let project = Project::new(&BUILT).configured(&config);
    project.edit("src/a", "good", "better", &[]);
    project.edit("src/a", "better", "better still", &["--dry-run"]);
    let agent = Agent::new(&project, "ann");
    agent.write("notes", "x\n").unwrap();
    agent.stop().unwrap().ended("passed");
}
