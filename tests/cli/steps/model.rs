//! Seeded random work by every route, with stashes, branches, commits, undo, `gc` and changes of the config.
//!
//! A line `BAD n` is a finding, and only the agent writes new ones. So the test knows from the files alone what fails.
//!
//! `EDITGATE_MODEL_SEEDS=100..400` runs other seeds.

use std::collections::BTreeSet;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Agent, Project, finish};

const STEPS: usize = 60;
const FILES: [&str; 3] = ["a.src", "b.src", "c.src"];
/// It notes the command and the tree of each run.
const LINT: &str = r#"echo "$1 $(cksum *.src | cksum)" >> "$(dirname "$0")/runs"
! grep -Hn BAD *.src | sed 's/:BAD/: error: BAD/' | grep .
"#;

struct Play<'a> {
    project: &'a Project,
    agent: Agent<'a>,
    random: TestRng,
    written: usize,
    /// The findings that were there at first, and those that someone has let into a commit on purpose.
    accepted: BTreeSet<String>,
    /// Those that the person or the agent was told of at a stop.
    reported: BTreeSet<String>,
    trace: Vec<String>,
    denied: usize,
}

fn findings(text: &str) -> BTreeSet<String> {
    text.match_indices("BAD_").map(|(at, _)| text[at..at + 7].to_owned()).collect()
}

impl Play<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    fn on_disk(&self) -> BTreeSet<String> {
        findings(&FILES.map(|path| self.project.text(path)).concat())
    }

    fn committed(&self, commit: &str) -> BTreeSet<String> {
        findings(&FILES.map(|path| self.project.git(&["show", &format!("{commit}:{path}")])).concat())
    }

    fn configure(&mut self) {
        let (script, variant) = (self.project.scratch.join("lint.sh"), self.below(2));
        let (name, keys) = (self.below(2), ["when = 'finish'", "on_fail = 'hold'", ""][self.below(3)]);
        let autocommit = self.below(4) == 0;
        let run = format!("sh {} {variant}", script.display());
        let config = format!(
            "autocommit = {autocommit}\n[[verify]]\nname = 'v{name}'\nrun = '{run}'\nonly_new = true\n{keys}\n"
        );
        self.trace.push(config.clone());
        self.project.put(".editgate.toml", config);
    }

    /// Gives whether the hook let it run.
    fn shell(&mut self, text: &str) -> bool {
        self.trace.push(format!("$ {text}"));
        let is_let = self.agent.denial(text).is_none();
        if is_let {
            let call = self.agent.begin(text);
            finish(self.project.program("sh", &["-c", text]), "");
            self.agent.end(call);
        }
        self.denied += usize::from(!is_let);
        is_let
    }

    fn editgate(&mut self, args: &[&str]) {
        let reply = self.project.json(args);
        self.trace.push(format!("editgate {args:?}: {}", reply.code()));
    }

    fn add_line(&mut self, then: &str) {
        self.written += 1;
        let line = format!("{}_{:03}\n", if self.below(3) == 0 { "BAD" } else { "good" }, self.written);
        let (path, place) = (FILES[self.below(3)], format!("place {}\n", self.below(9)));
        match self.below(if then.is_empty() { 3 } else { 1 }) {
            0 => drop(self.shell(&format!("echo {} >> {path}{then}", line.trim_end()))),
            1 => {
                self.trace.push(format!("the host adds {line} to {path}"));
                self.agent.read(path);
                self.agent.edit(path, &place, &format!("{place}{line}"));
            }
            _ => {
                self.project.json(&["--session", "s", "read", path]);
                self.editgate(&["--session", "s", "append", path, "--text", &line]);
                self.project.json(&["--session", "s", "tx", "abort"]);
            }
        }
    }

    /// A commit that the hook can see coming, or one of editgate's own, has nothing new.
    fn assert_gains_nothing<T>(&mut self, act: impl FnOnce(&mut Self) -> T) {
        let before = self.committed("HEAD");
        act(self);
        let new = &(&self.committed("HEAD") - &before) - &self.accepted;
        assert!(new.is_empty(), "committed: {new:?}");
    }

    fn stop(&mut self) {
        let first = self.agent.stop();
        self.trace.push(format!("stop: {first:?}"));
        let line = first.or_else(|reason| {
            self.reported.extend(findings(&reason));
            self.agent.stop()
        });
        let line = line.expect("it was sent back twice").user;
        let all = [self.on_disk(), self.committed("main"), self.committed("other")].into_iter().flatten();
        let untold = &(&BTreeSet::from_iter(all) - &self.accepted) - &self.reported;
        // It is not sent back again for the same verifier without a change of its own, but the person sees it.
        assert!(
            untold.is_empty() || line.contains("failed") || self.project.ok(&["status"]).content().contains("failed"),
            "{untold:?}: {line}"
        );
        let uncommitted = &(&self.on_disk() - &self.committed("HEAD")) - &self.accepted;
        assert!(uncommitted.is_empty() || !line.contains("passed"), "{uncommitted:?}: {line}");
        self.agent.prompt("go on");
    }

    fn assert_green_is_true(&self) {
        let verdict = &self.project.ok(&["status"])["verdicts"][0];
        let uncommitted = &(&self.on_disk() - &self.committed("HEAD")) - &self.accepted;
        match verdict["status"].as_str().filter(|_| verdict["current"] == true) {
            Some("passed") => assert!(self.on_disk().is_empty()),
            Some("no_new_failures") => assert!(uncommitted.is_empty(), "green over {uncommitted:?}"),
            _ => {}
        }
    }

    fn step(&mut self) {
        let path = FILES[self.below(3)];
        match self.below(100) {
            0..28 => self.assert_gains_nothing(|play| play.add_line("")),
            28..32 => self.add_line(" && git commit -qam unseen"),
            32..42 => drop(self.shell(&format!("grep -v 'BAD_0' {path} > ../out; cat ../out > {path}"))),
            42..52 => self.assert_gains_nothing(|play| play.shell("git commit -qam work")),
            52..55 => self.assert_gains_nothing(|play| play.shell(&format!("git add {path} && git commit -qm part"))),
            55..57 => {
                self.accepted.extend(self.on_disk());
                assert!(self.shell("EDITGATE_ALLOW=verify_failed git commit -qam anyway"));
            }
            57..62 => self.assert_gains_nothing(|play| play.editgate(&["promote", "-m", "work"])),
            62..66 => drop(self.shell("git stash -q")),
            66..71 if self.project.git(&["status", "--porcelain"]).is_empty() => {
                self.shell("git stash pop -q || git reset -q --hard");
            }
            71..75 => drop(self.shell("git switch -q -")),
            75..79 => self.assert_gains_nothing(|play| play.editgate(&["--session", "s", "undo"])),
            79..81 => self.editgate(&["gc", "--keep", "0s"]),
            81..84 => self.configure(),
            84..87 => {
                self.trace.push(format!("the person types in {path}"));
                self.project.put(path, format!("typed {}\n{}", self.trace.len(), self.project.text(path)));
            }
            _ => self.stop(),
        }
        self.assert_green_is_true();
    }
}

impl Drop for Play<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.trace.join("\n"));
        }
    }
}

/// Gives how many commands were denied.
fn play(seed: u64) -> usize {
    let text = String::from_iter((0..9).map(|place| format!("place {place}\n1\n2\n3\n")));
    let old = format!("{}{text}", if seed.is_multiple_of(2) { "BAD_old\n" } else { "" });
    let files = [(FILES[0], &*old), (FILES[1], &text), (FILES[2], &text), (".gitignore", ".editgate.toml\n")];
    let project = &Project::unread(&files);
    project.put("../lint.sh", LINT);
    project.git(&["switch", "-qc", "other"]);
    let mut play = Play {
        project,
        agent: Agent::new(project, "s"),
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
        written: 0,
        accepted: findings(&old),
        reported: BTreeSet::new(),
        trace: vec![format!("seed {seed}")],
        denied: 0,
    };
    play.configure();
    play.agent.prompt("work");
    (0..STEPS).for_each(|_| play.step());
    play.stop();
    let (runs, mut seen) = (project.text("../runs"), BTreeSet::new());
    assert!(runs.lines().all(|run| seen.insert(run)), "a verifier has run twice on one tree:\n{runs}");
    play.denied
}

#[test]
fn no_new_failure_reaches_a_commit_unseen_green_is_true_and_no_tree_is_judged_twice() {
    let seeds = crate::support::seeds(0..4);
    assert!(seeds.clone().map(play).sum::<usize>() > 0 || seeds.count() == 1);
}
