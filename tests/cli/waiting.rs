//! Requests that wait and overlap: what they may land on, and whom they hold up.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Barrier, Project, Reply, finish};

/// Runs `waiting` behind another session's verifier, and `meanwhile` while it waits.
fn behind_a_verifier(p: &Project, barrier: &Barrier, waiting: &[&str], meanwhile: impl FnOnce()) -> Reply {
    let first = p.start(&["append", "other", "--text", "x", "--session", "first", "--verify", &barrier.shell()]);
    barrier.wait_for_arrival();
    let second = p.start_until_it_waits(&[waiting, &["--verify", "true"]].concat());
    meanwhile();
    barrier.release();
    Reply::wait(first).succeeded();
    Reply::wait(second)
}

#[test]
fn a_read_made_while_a_change_waits_does_not_count_for_it() {
    let p = Project::new(&[("f", "one\n")]);
    let barrier = Barrier::new(&p, "verify");
    let changes: [&[&str]; 4] = [
        &["write", "f", "--text", "new\n"],
        &["rm", "f"],
        &["mv", "f", "g"],
        &["edit", "f", "--old", "one", "--new", "1"],
    ];
    for (change, reads) in changes.into_iter().zip([1, 2, 1, 1]) {
        let reply = behind_a_verifier(&p, &barrier, change, || {
            for _ in 0..reads {
                p.put("f", p.text("f") + "typed\n");
                p.ok(&["read", "f"]);
            }
        });
        assert_eq!(reply.code(), "stale", "{change:?}");
        assert_eq!(
            reply.content().contains("+typed"),
            reads == 1,
            "the diff is from the version that it was written for"
        );
    }
    p.edit("f", "one", "1", &[]);
}

#[test]
fn the_sessions_own_change_carries_a_waiting_edit_along_but_no_waiting_write() {
    let p = Project::new(&[("f", "one\ntwo\n")]);
    let barrier = Barrier::new(&p, "verify");
    behind_a_verifier(&p, &barrier, &["edit", "f", "--old", "one", "--new", "1"], || {
        drop(p.edit("f", "two", "2", &[]))
    })
    .succeeded();
    assert_eq!(p.text("f"), "1\n2\n");
    let write =
        behind_a_verifier(&p, &barrier, &["write", "f", "--text", "new\n"], || drop(p.edit("f", "2", "kept", &[])));
    assert_eq!((write.code(), p.text("f").as_str()), ("stale", "1\nkept\n"));
}

#[test]
fn a_change_that_has_no_text_to_go_by_does_not_land_on_a_later_change() {
    let p = Project::new(&[("f", "one\n")]);
    let barrier = Barrier::new(&p, "verify");
    let patch = |name: &str, text: &str| {
        std::fs::write(p.scratch.join(name), text).unwrap();
        p.scratch.join(name).display().to_string()
    };
    let delete = patch("delete", "*** Begin Patch\n*** Delete File: f\n*** End Patch\n");
    let rename = patch("rename", "diff --git a/f b/g\nrename from f\nrename to g\n");
    let by_number = patch("by-number", "--- a/f\n+++ b/f\n@@ -1,0 +2 @@\n+added\n");
    let changes: [&[&str]; 6] = [
        &["rm", "f"],
        &["mv", "f", "g"],
        &["insert", "f", "--after-line", "1", "--text", "x"],
        &["apply", &delete],
        &["apply", &rename],
        &["apply", &by_number],
    ];
    for (round, change) in changes.into_iter().enumerate() {
        let later = format!("later work {round}\n");
        let reply = behind_a_verifier(&p, &barrier, change, || drop(p.ok(&["write", "f", "--text", &later])));
        assert_eq!((reply.code(), p.text("f")), ("stale", later), "{change:?}");
        reply.says("A later request of this session changed it");
    }
    let write = behind_a_verifier(&p, &barrier, &["write", "f", "--text", "back\n"], || drop(p.ok(&["rm", "f"])));
    assert_eq!((write.code(), p.exists("f")), ("stale", false));
}

#[test]
fn a_wider_read_of_the_same_bytes_does_not_stop_a_waiting_removal() {
    let p = Project::unread(&[("f", "one\ntwo\n")]);
    let barrier = Barrier::new(&p, "verify");
    p.ok(&["read", "f", "--lines", "1:1"]);
    // The removal is planned again, since the other file of its request changes.
    let request = p.scratch.join("request");
    std::fs::write(&request, r#"[{"op": "rm", "path": "f"}, {"op": "append", "path": "log", "content": "x"}]"#)
        .unwrap();
    p.put("log", "");
    behind_a_verifier(&p, &barrier, &["apply", request.to_str().unwrap()], || {
        p.ok(&["read", "f"]);
        p.put("log", "typed\n");
    })
    .succeeded();
    assert!(!p.exists("f"));
}

#[test]
fn a_read_waits_for_no_report_and_no_plan() {
    for (filter, command) in
        [("clean", &["status"][..]), ("clean", &["diff"]), ("smudge", &["restore", "HEAD", "f", "--force"])]
    {
        let p = Project::new(&[("f", "one\n"), ("g", "g\n"), (".gitattributes", "f filter=slow\n")]);
        p.edit("f", "one", "two", &[]);
        p.put("f", "typed\n");
        let (barrier, once) = (Barrier::new(&p, "filter"), p.scratch.join("once"));
        let slow = format!("mkdir {} 2>/dev/null && {{ {}; }} </dev/null; cat", once.display(), barrier.shell());
        p.git(&["config", &format!("filter.slow.{filter}"), &slow]);
        let running = p.start(command);
        barrier.wait_for_arrival();
        let mut read = p.command(&["--json", "read", "g", "--session", "other"]);
        read.env("EDITGATE_LOCK_TIMEOUT", "0s");
        Reply::of(finish(read, "")).succeeded();
        barrier.release();
        Reply::wait(running).succeeded();
    }
}

#[test]
fn nothing_lands_if_the_history_is_moved_aside_while_a_verifier_runs() {
    for starts_another in [false, true] {
        let p = Project::new(&[("f", "one\n")]);
        let (barrier, history, aside) = (Barrier::new(&p, "verify"), p.history_path(), p.scratch.join("aside"));
        let running = p.start(&["edit", "f", "--old", "one", "--new", "1", "--verify", &barrier.shell()]);
        barrier.wait_for_arrival();
        std::fs::rename(history, &aside).unwrap();
        if starts_another {
            p.ok(&["read", "f"]);
        }
        barrier.release();
        assert_eq!((Reply::wait(running).says("was moved").code(), p.text("f").as_str()), ("busy", "one\n"));
        p.git(&["--git-dir", aside.to_str().unwrap(), "fsck"]);
    }
}

#[test]
fn a_restore_takes_back_all_of_a_change_that_lands_while_it_is_planned() {
    let p = Project::new(&[("a", "one\n"), ("z", "one\n"), (".gitattributes", "a filter=slow\n")]);
    p.edit("a", "one", "two", &[]);
    p.edit("z", "one", "two", &[]);
    let (barrier, once) = (Barrier::new(&p, "filter"), p.scratch.join("once"));
    let slow = format!("mkdir {} 2>/dev/null && {{ {}; }} </dev/null; cat", once.display(), barrier.shell());
    p.git(&["config", "filter.slow.smudge", &slow]);
    let running = p.start(&["restore", "HEAD", "--force"]);
    barrier.wait_for_arrival();
    let batch = r#"[{"op": "append", "path": "z", "content": "x"}, {"op": "append", "path": "new", "content": "x"}]"#;
    p.json_with(&["apply", "--session", "other"], batch).succeeded();
    barrier.release();
    Reply::wait(running).succeeded();
    assert_eq!((p.text("z").as_str(), p.exists("new")), ("one\n", false));
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Read,
    Edit,
    Write,
    Append,
    Remove,
    OutsideWrite,
    OutsideRemove,
}

const SESSIONS: [&str; 2] = ["--session=x", "--session=y"];

/// One file, two sessions and a person. Every text is new, so equal texts are the same version.
#[derive(Default)]
struct Model {
    disk: Option<String>,
    /// What each session knows the file as. One that never read it may create it.
    knows: [Option<String>; 2],
    words: usize,
}

/// A request of the first session's on its way.
struct Waiting {
    base: Option<String>,
    /// The session has changed the file since.
    is_overtaken: bool,
    /// It has read another version since. That is refused even if the file has gone missing again, as it was.
    has_reread: bool,
}

impl Model {
    fn arguments(&mut self, act: Act) -> Vec<String> {
        self.words += 1;
        let (top, line) = (format!("top w{}", self.words), format!("w{}\n", self.words));
        let words: &[&str] = match act {
            Act::Edit => &["edit", "f", "--old", "top", "--new", &top],
            Act::Append => {
                &["append", "f", "--text", &format!("{}{line}", if self.disk.is_none() { "top " } else { "" })]
            }
            Act::Remove => &["rm", "f"],
            Act::Read => &["read", "f"],
            _ => &["write", "f", "--text", &format!("{top}\n")],
        };
        words.iter().map(ToString::to_string).collect()
    }

    fn may_land(&self, act: Act, base: &Option<String>) -> bool {
        match (act, &self.disk) {
            (Act::Append, Some(_)) => true,
            (Act::Edit | Act::Remove, None) => false,
            (Act::Edit, Some(text)) if !text.contains("top") => false,
            _ => *base == self.disk,
        }
    }

    /// Takes in a change that landed, after holding it against what was asked.
    fn landed(&mut self, p: &Project, who: usize, words: &[String]) {
        let (old, text) = (self.disk.clone().unwrap_or_default(), &words[words.len() - 1]);
        let new = match words[0].as_str() {
            "edit" => Some(old.replacen("top", text, 1)),
            "append" => Some(old + text),
            "write" => Some(text.clone()),
            _ => None,
        };
        assert_eq!(p.get("f"), new.clone().map(String::into_bytes));
        if self.knows[who] == self.disk {
            self.knows[who].clone_from(&new);
        }
        self.disk = new;
    }

    fn step(&mut self, p: &Project, (act, who): (Act, usize), waiting: &mut Waiting) {
        let words = self.arguments(act);
        let ask = || p.json(&words.iter().map(String::as_str).chain([SESSIONS[who]]).collect::<Vec<_>>());
        match act {
            Act::OutsideWrite => p.put("f", self.disk.insert(words[3].clone())),
            Act::OutsideRemove => drop(self.disk.take().inspect(|_| p.remove("f"))),
            Act::Read => {
                ask();
                waiting.has_reread |= who == 0 && self.knows[who] != self.disk;
                self.knows[who].clone_from(&self.disk);
            }
            _ if ask()["write_applied"] == true => {
                assert!(self.may_land(act, &self.knows[who]), "{act:?} landed on bytes that its author never saw");
                let carries = who == 0 && waiting.base == self.disk && self.knows[who] == self.disk;
                self.landed(p, who, &words);
                if carries {
                    (waiting.base, waiting.is_overtaken) = (self.disk.clone(), true);
                }
            }
            _ => assert!(!self.may_land(act, &self.knows[who]), "{act:?} was refused"),
        }
    }

    /// Sends a change, takes the other steps while it waits for its turn or while its own verifier runs, and judges it.
    fn overlap(&mut self, p: &Project, barrier: &Barrier, act: Act, is_queued: bool, steps: &[(Act, usize)]) {
        let mut waiting = Waiting { base: self.knows[0].clone(), is_overtaken: false, has_reread: false };
        if !self.may_land(act, &waiting.base) {
            return self.step(p, (Act::Read, 0), &mut waiting);
        }
        let (words, at_first) = (self.arguments(act), self.disk.clone());
        let request: Vec<_> = words.iter().map(String::as_str).chain([SESSIONS[0]]).collect();
        let once = format!("! mkdir {}/{} 2>/dev/null || {{ {}; }}", p.scratch.display(), self.words, barrier.shell());
        let mut meanwhile = || steps.iter().for_each(|step| self.step(p, *step, &mut waiting));
        let reply = if is_queued {
            behind_a_verifier(p, barrier, &request, meanwhile)
        } else {
            let running = p.start(&[&request[..], &["--verify", &once]].concat());
            barrier.wait_for_arrival();
            meanwhile();
            barrier.release();
            Reply::wait(running)
        };
        let is_wiping = matches!(act, Act::Write | Act::Remove) && waiting.is_overtaken && self.disk != at_first;
        let may_land = self.may_land(act, &waiting.base) && !is_wiping;
        if reply["write_applied"] == true {
            assert!(may_land, "{act:?} landed on bytes that its author never saw");
            self.landed(p, 0, &words);
        } else {
            assert!(!may_land || waiting.has_reread, "{act:?} was refused: {}", reply.content());
            assert_eq!(p.get("f"), self.disk.clone().map(String::into_bytes));
        }
    }
}

#[test]
fn random_requests_that_wait_and_overlap_end_as_the_model_says() {
    let change = || prop::sample::select(&[Act::Edit, Act::Edit, Act::Write, Act::Write, Act::Append, Act::Remove][..]);
    let other =
        prop_oneof![4 => Just(Act::Read), 4 => change(), 2 => Just(Act::OutsideWrite), 1 => Just(Act::OutsideRemove)];
    let who = prop::sample::select(&[0usize, 0, 1][..]);
    let round = (change(), any::<bool>(), prop::collection::vec((other, who), 0..4));
    let config = Config {
        cases: 5,
        max_shrink_iters: 30,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..Config::default()
    };
    let play = |rounds: Vec<(Act, bool, Vec<_>)>| {
        let (p, mut model) = (Project::unread(&[]), Model::default());
        let barrier = Barrier::new(&p, "verify");
        rounds.iter().for_each(|(act, is_queued, steps)| model.overlap(&p, &barrier, *act, *is_queued, steps));
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(round, 40), play).unwrap();
}
