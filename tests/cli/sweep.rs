//! `sweep`.

use std::time::{Duration, UNIX_EPOCH};

use crate::support::{Barrier, Project, Reply};

const RULE: &str = "[sweep]\npaths = [\"drafts\"]\nolder_than = \"30d\"\n";

fn put_old(p: &Project, path: &str) {
    p.put(path, "x\n");
    std::fs::File::open(p.root.join(path))
        .unwrap()
        .set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000))
        .unwrap();
}

fn paths(reply: &Reply) -> Vec<&str> {
    reply["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

#[test]
fn it_takes_only_old_scratch_and_can_be_undone() {
    let keep = "keep = [\"/drafts/canon/\", \"drafts/index.md/\", \"*.keep\"]\n[paths]\nprotect = [\"*.lock\"]\n";
    let p = Project::unread(&[("drafts/tracked", "x\n")]).configured(&format!("{RULE}{keep}"));
    p.git(&["init", "-q", "drafts/repo"]);
    let kept = [
        "canon/a/b",
        "index.md",
        "a.keep",
        "a.lock",
        "repo/file",
        "fake/.git/o",
        "tracked",
        "staged",
        "../elsewhere",
        "../../outside/f",
    ];
    for name in kept.iter().chain(&["canonical", "old"]) {
        put_old(&p, &format!("drafts/{name}"));
    }
    p.git(&["add", "drafts/staged"]);
    p.link("drafts/link", "../../outside");
    assert!(p.ok(&["write", "drafts/fresh", "--text", "x\n"]).warned("sweepable"));
    assert_eq!(
        ["old", "tracked", "index.md"].map(|name| p.ok(&["read", &format!("drafts/{name}")]).warned("sweepable")),
        [true, false, false]
    );
    let before = p.tree();
    assert_eq!((paths(&p.ok(&["sweep"])), p.tree()), (vec!["drafts/canonical", "drafts/old"], before.clone()));
    assert_eq!(paths(&p.ok(&["sweep", "--apply"])), ["drafts/canonical", "drafts/old"]);
    assert_eq!((p.tree().len(), p.revisions("sweep").len()), (before.len() - 2, 1));
    p.ok(&["undo"]);
    assert_eq!(p.tree(), before);
}

#[test]
fn a_file_changed_since_it_was_listed_stays() {
    let p = Project::unread(&[]).configured(RULE);
    ["drafts/a", "drafts/b"].iter().for_each(|path| put_old(&p, path));
    let barrier = Barrier::new(&p, "verify");
    let running =
        p.start(&["sweep", "--apply", "--verify", &format!("test -e drafts/b || {{ {}; }}", barrier.shell())]);
    barrier.wait_for_arrival();
    p.put("drafts/b", "typed\n");
    barrier.release();
    assert_eq!((paths(&Reply::wait(running)), p.text("drafts/b")), (vec!["drafts/a"], "typed\n".into()));
}

#[test]
fn with_no_rule_it_removes_nothing() {
    let p = Project::unread(&[]);
    put_old(&p, "drafts/old");
    assert_eq!((p.ok(&["sweep", "--apply"]).code(), p.exists("drafts/old")), ("unchanged", true));
}
