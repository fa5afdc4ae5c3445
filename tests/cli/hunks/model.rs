//! Random work by sessions, a person and git. Every line that is written is unique, so its true owner is known.
//!
//! `EDITGATE_MODEL_SEEDS=0..2000` runs other sequences than the usual few.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{Project, finish};

const SESSIONS: [&str; 2] = ["ann", "bob"];
const STEPS: usize = 14;

type Files = BTreeMap<String, Vec<String>>;

struct World {
    p: Project,
    rng: TestRng,
    /// For each line that a session wrote: the session and its turn.
    writers: HashMap<String, (&'static str, String)>,
    /// The line that each line took the place of.
    replaced: HashMap<String, String>,
    /// The sessions that have removed each line.
    removers: BTreeSet<(String, &'static str)>,
    /// The names that each session has moved a file from.
    movers: BTreeSet<(String, &'static str)>,
    /// Lines that a session deleted, and that nobody has brought back since.
    deleted: HashMap<String, &'static str>,
    ever_committed: BTreeSet<String>,
    turns: HashMap<&'static str, String>,
    hunks: Vec<Value>,
    count: usize,
    story: Vec<String>,
    /// How many hunks were rejected, and how many commits were made of hunks.
    successes: [usize; 2],
}

fn lines_of(hunk: &Value, sign: char) -> Vec<String> {
    let lines = hunk["patch"].as_str().unwrap().lines().skip_while(|line| !line.starts_with("@@"));
    lines.filter_map(|line| Some(line.strip_prefix(sign)?.to_owned())).collect()
}

fn all_lines(files: &Files) -> BTreeSet<String> {
    files.values().flatten().cloned().collect()
}

impl World {
    fn new(seed: u64) -> World {
        let text = |file: &str| (0..12).map(|line| format!("start {file} {line}\n")).collect::<String>();
        let p = Project::unread(&[("f0", &text("f0")), ("f1", &text("f1"))]);
        p.git(&["branch", "upstream"]);
        p.git(&["branch", "side"]);
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let (writers, replaced, removers, movers, deleted, ever_committed, turns, hunks, story) = Default::default();
        World {
            p,
            rng,
            writers,
            replaced,
            removers,
            movers,
            deleted,
            ever_committed,
            turns,
            hunks,
            count: 0,
            story,
            successes: [0; 2],
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.rng.random_range(0..end)
    }

    fn files(&self) -> Files {
        let lines = |name: &String| self.p.text(name).lines().map(Into::into).collect();
        self.p.tree().into_keys().map(|name| (name.clone(), lines(&name))).collect()
    }

    fn committed(&self) -> Files {
        let mut files = Files::new();
        for line in self.p.git(&["grep", "", "HEAD"]).lines() {
            let (name, text) = line["HEAD:".len()..].split_once(':').unwrap();
            files.entry(name.into()).or_default().push(text.into());
        }
        files
    }

    fn some_file(&mut self) -> (String, Vec<String>) {
        let files = self.files();
        let at = self.below(files.len());
        files.into_iter().nth(at).unwrap()
    }

    fn fresh(&mut self, word: &str) -> String {
        self.count += 1;
        format!("{word}{}", self.count)
    }

    fn git(&mut self, script: &str) -> bool {
        self.story.push(script.into());
        finish(self.p.program("sh", &["-c", script]), "").status.success()
    }

    fn call(&self, requests: &[Value]) -> Vec<Value> {
        let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
        let output = String::from_utf8(finish(self.p.command(&["call"]), input).stdout).unwrap();
        let results: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(
            results.len() == requests.len() && results.iter().all(|it| it["is_error"] == false),
            "{output}\n{:#?}",
            self.story
        );
        results
    }

    /// Replaces, inserts or deletes a line, and gives the text.
    fn rewrite(&mut self, who: Option<&'static str>, name: &str, mut lines: Vec<String>) -> String {
        let (at, new) = (self.below(lines.len()), self.fresh(&format!("{} ", who.unwrap_or("person"))));
        let kind = self.below(5);
        let old = (kind != 0).then(|| lines.remove(at));
        self.story.push(format!("{name}: {who:?} turns {old:?} into {:?} at {at}", (kind != 1).then_some(&new)));
        self.removers.extend(old.clone().zip(who));
        if kind == 1 {
            self.deleted.extend(old.zip(who));
        } else {
            self.replaced.extend(old.map(|old| (new.clone(), old)));
            self.writers.extend(who.map(|who| (new.clone(), (who, self.turns[who].clone()))));
            lines.insert(at, new);
        }
        lines.join("\n") + "\n"
    }

    fn session(&mut self) -> &'static str {
        let session = SESSIONS[self.below(2)];
        if !self.turns.contains_key(session) || self.below(3) == 0 {
            let turn = self.call(&[json!({"op": "turn", "session": session})]).remove(0);
            self.turns.insert(session, turn["turn"].as_str().unwrap().into());
        }
        session
    }

    fn step(&mut self) {
        let (name, lines) = self.some_file();
        match self.below(30) {
            0..9 => {
                let session = self.session();
                let content = self.rewrite(Some(session), &name, lines);
                self.call(&[json!({"op": "read", "path": name, "session": session})]);
                self.call(&[json!({"op": "write", "path": name, "content": content, "session": session})]);
            }
            9..11 => {
                let (session, to) =
                    (self.session(), if self.below(2) == 0 { self.fresh("moved") } else { name.clone() });
                let content = self.rewrite(Some(session), &name, lines);
                self.story.push(format!("  by a command, as {to}"));
                self.movers.extend((to != name).then(|| (name.clone(), session)));
                self.p.put("../next", content);
                self.p.ok(&["--session", session, "record", "--", "sh", "-c", &format!("rm {name}; cp ../next {to}")]);
            }
            11..14 => {
                let content = self.rewrite(None, &name, lines);
                self.p.put(&name, content);
            }
            14 => drop(self.git("git add -A && git commit -qm all")),
            15 | 16 => self.commit_a_part(&name, &lines),
            17 => drop(self.git("git stash -uq")),
            18 | 19 => drop(self.git(
                "test -z \"$(git status -s)\" && { git stash pop -q || { git reset -q --hard; git clean -fdq; }; }",
            )),
            20 => self.rebase(),
            21 => {
                let how = ["--soft", "--mixed", "--hard"][self.below(3)];
                self.git(&format!("git reset -q {how} HEAD~ && test {how} = --hard && git clean -fdq"));
            }
            22 => drop(self.git("test -z \"$(git status -s)\" && { git switch -q - || git switch -q side; }")),
            23 => {
                let to = self.fresh("moved");
                if self.below(2) == 0 {
                    self.git(&format!("git mv {name} {to} || mv {name} {to}"));
                } else {
                    let session = self.session();
                    self.story.push(format!("{session} moves {name} to {to}"));
                    self.movers.insert((name.clone(), session));
                    self.call(&[json!({"op": "read", "path": name, "session": session})]);
                    self.call(&[json!({"op": "mv", "path": name, "to": to, "session": session})]);
                }
            }
            24 => drop(self.git(&format!("git checkout -q HEAD -- {name}"))),
            25 => {
                self.story.push("checkpoint, gc --keep 0s".into());
                self.p.ok(&["checkpoint", "now"]);
                self.p.ok(&["checkpoint", "--delete", "now"]);
                self.p.ok(&["gc", "--keep", "0s"]);
            }
            26 | 27 => self.reject_a_hunk(),
            28 => self.undo_a_session(),
            _ => self.promote(),
        }
    }

    /// As `git add -p` would: HEAD's file with the changes above some line that both have.
    fn commit_a_part(&mut self, name: &str, lines: &[String]) {
        let Some(old) = self.committed().remove(name) else { return };
        let at = self.below(lines.len());
        let Some((at, at_old)) =
            (at..lines.len()).find_map(|at| Some((at, old.iter().position(|it| *it == lines[at])?)))
        else {
            return;
        };
        self.p.put("../part", [&lines[..at], &old[at_old..]].concat().join("\n") + "\n");
        self.git(&format!("git reset -q; git update-index --cacheinfo 100644,$(git hash-object -w ../part),{name} && git commit -qm 'above {at}'"));
    }

    fn rebase(&mut self) {
        let line = self.fresh("upstream ");
        self.git(&format!(
            "git worktree add -q ../up upstream && (cd ../up; echo {line} >> f0; git commit -qam up); git worktree remove ../up
             git rebase -q --autostash upstream || git rebase --abort
             test -z \"$(git ls-files -u)\" || {{ git reset -q --hard; git clean -fdq; }}"
        ));
    }

    fn session_of(&self, line: &str) -> Option<&'static str> {
        self.writers.get(line).map(|(session, _)| *session)
    }

    /// What the line's session replaced by it.
    fn beneath(&self, line: &String, committed: &BTreeSet<String>) -> Option<String> {
        let mut earlier = std::iter::successors(self.replaced.get(line), |line| self.replaced.get(*line));
        earlier
            .find(|old| {
                self.session_of(old) != self.session_of(line)
                    || committed.contains(*old)
                    || self.ever_committed.contains(*old)
            })
            .cloned()
    }

    fn reject_a_hunk(&mut self) {
        if self.hunks.is_empty() {
            return;
        }
        let at = self.below(self.hunks.len());
        let (hunk, old_files, committed) = (self.hunks[at].clone(), self.files(), all_lines(&self.committed()));
        self.story.push(format!("undo --hunk {hunk}"));
        self.p.ok(&["undo", "--hunk", hunk["id"].as_str().unwrap()]);
        let (new_files, after) = (self.files(), all_lines(&self.files()));
        // Git may bring a moved file back beside its new name, so that a line is in two files.
        let count = |files: &Files, line: &String| files.values().flatten().filter(|other| *other == line).count();
        let more_in = |one: &Files, other: &Files| {
            BTreeSet::from_iter(all_lines(one).into_iter().filter(|line| count(one, line) > count(other, line)))
        };
        let (gone, back) = (more_in(&old_files, &new_files), more_in(&new_files, &old_files));
        assert_eq!(gone, BTreeSet::from_iter(lines_of(&hunk, '+')), "{:#?}", self.story);
        assert_eq!(back, BTreeSet::from_iter(lines_of(&hunk, '-')), "{:#?}", self.story);
        for old in gone.iter().filter_map(|line| self.beneath(line, &committed)) {
            let is_due = committed.contains(&old) || !self.ever_committed.contains(&old);
            // The rest of it is another hunk, if something has come between the two.
            let is_pending =
                self.hunks.iter().any(|other| other["id"] != hunk["id"] && lines_of(other, '-').contains(&old));
            assert!(!is_due || after.contains(&old) || is_pending, "{old} is not back: {:#?}", self.story);
        }
        self.successes[0] += 1;
    }

    fn undo_a_session(&mut self) {
        let (session, before, committed) = (SESSIONS[self.below(2)], self.files(), all_lines(&self.committed()));
        self.story.push(format!("undo --all --pending --by {session}"));
        let reply = self.p.json(&["undo", "--all", "--pending", "--by", session]);
        assert!(["ok", "unchanged", "conflict", "nothing_to_undo"].contains(&reply.code()), "{}", reply.content());
        let after = self.files();
        assert!(reply.code() == "ok" || after == before, "{:#?}", self.story);
        let (before, after) = (all_lines(&before), all_lines(&after));
        for line in before.difference(&after) {
            assert!(
                self.session_of(line) == Some(session) && !committed.contains(line),
                "{line} went: {:#?}",
                self.story
            );
        }
        for line in after.difference(&before) {
            assert!(self.removers.contains(&(line.clone(), session)), "{line} came: {:#?}", self.story);
        }
    }

    fn promote(&mut self) {
        let (session, tree, old) = (SESSIONS[self.below(2)], self.files(), all_lines(&self.committed()));
        self.story.push(format!("promote --split --by {session}"));
        let own: Vec<_> = self.hunks.iter().filter(|hunk| hunk["session"] == session).cloned().collect();
        let reply = self.p.json(&["promote", "--split", "--by", session, "-m", "part"]);
        assert_eq!(self.files(), tree);
        let new = all_lines(&self.committed());
        let rests_on_others = own.iter().any(|hunk| hunk["patch"].as_str().unwrap().contains("# replaces someone"));
        let is_changed_again =
            |line: &String| self.session_of(line) == Some(session) && !all_lines(&tree).contains(line);
        match reply.code() {
            "conflict" => {
                let is_torn =
                    reply.content().contains("has since been changed") && self.writers.keys().any(is_changed_again);
                assert!((rests_on_others || is_torn) && new == old, "{}\n{:#?}", reply.content(), self.story)
            }
            "ok" => {
                let [mut added, mut removed] =
                    ['+', '-'].map(|sign| BTreeSet::from_iter(own.iter().flat_map(|hunk| lines_of(hunk, sign))));
                // Its work that the other session has replaced since goes in as it was written.
                let by_the_other = |line: &&String| {
                    SESSIONS.iter().any(|by| *by != session && self.removers.contains(&((*line).clone(), by)))
                };
                added.extend(new.difference(&old).filter(|line| is_changed_again(line)).filter(by_the_other).cloned());
                removed.extend(
                    old.difference(&new).filter(|line| self.removers.contains(&((*line).clone(), session))).cloned(),
                );
                assert!(new == &(&old - &removed) | &added && !rests_on_others, "{new:?}\n{:#?}", self.story);
                self.successes[1] += 1;
            }
            _ => assert!(own.is_empty(), "{}\n{:#?}", reply.content(), self.story),
        }
    }

    fn check(&mut self) {
        let (files, committed) = (self.files(), all_lines(&self.committed()));
        let (now, story) = (all_lines(&files), &self.story);
        self.ever_committed.extend(committed.iter().cloned());
        self.deleted.retain(|line, _| !now.contains(line));
        let blames = files.keys().map(|name| json!({"op": "blame", "path": name}));
        let results =
            self.call(&Vec::from_iter([json!({"op": "diff"}), json!({"op": "status"})].into_iter().chain(blames)));
        let owner = |line: &String| {
            self.writers.get(line).map_or((json!(null), json!(null)), |(session, turn)| (json!(session), json!(turn)))
        };
        for (lines, blame) in files.values().zip(&results[2..]) {
            for (line, told) in lines.iter().zip(blame["lines"].as_array().unwrap()) {
                assert_eq!((told["session"].clone(), told["turn"].clone()), owner(line), "blame of {line}: {story:#?}");
            }
        }
        let hunks = results[0]["hunks"].as_array().unwrap().clone();
        let mut shown = BTreeSet::new();
        for hunk in &hunks {
            for line in lines_of(hunk, '+') {
                assert_eq!((hunk["session"].clone(), hunk["turn"].clone()), owner(&line), "{hunk:#}\n{story:#?}");
                shown.insert(line);
            }
            // If the new name has been cleaned away, what is left of a session's move is the removal of the old one.
            let has_moved_it = |line: &String| {
                let is_its = |(name, by): &(String, _)| hunk["path"] == *name && hunk["session"] == *by;
                self.movers.iter().any(is_its)
                    && !files.contains_key(hunk["path"].as_str().unwrap())
                    && committed.contains(line)
            };
            for line in lines_of(hunk, '-') {
                let removed_it = has_moved_it(&line)
                    || self.removers.iter().any(|(removed, by)| *removed == line && hunk["session"] == *by);
                assert!(removed_it, "{hunk:#}\n{story:#?}");
            }
            assert!(results[1]["pending"].as_array().unwrap().contains(&hunk["path"]), "{story:#?}");
        }
        let pending =
            BTreeSet::from_iter(now.difference(&committed).filter(|line| self.writers.contains_key(*line)).cloned());
        assert_eq!(shown, pending, "{story:#?}");
        assert_eq!(results[1]["pending"] == json!([]), hunks.is_empty(), "{story:#?}");
        for line in self.deleted.keys().filter(|line| committed.contains(*line) && self.is_still_deleted(line)) {
            assert!(hunks.iter().any(|hunk| lines_of(hunk, '-').contains(line)), "the deletion of {line}: {story:#?}");
        }
        self.hunks = hunks;
    }

    /// Whether a session's deletion is the last thing that happened.
    fn is_still_deleted(&self, line: &str) -> bool {
        self.story.iter().rev().take(2).any(|step| step.contains(&format!("Some({line:?}) into None")))
    }
}

#[test]
fn every_line_has_its_true_owner_whatever_git_does() {
    let (mut successes, mut failed) = ([0; 2], Vec::new());
    let seeds = crate::support::seeds(0..24);
    for seed in seeds.clone() {
        let run = || {
            let mut world = World::new(seed);
            for _ in 0..STEPS {
                world.step();
                world.check();
            }
            world.successes
        };
        match std::thread::scope(|scope| {
            std::thread::Builder::new().name(format!("seed {seed}")).spawn_scoped(scope, run).unwrap().join()
        }) {
            Ok(more) => successes = [0, 1].map(|at| successes[at] + more[at]),
            Err(_) => failed.push(seed),
        }
    }
    assert_eq!(failed, [0; 0], "these seeds fail");
    assert!(seeds.count() < 24 || successes.iter().all(|count| *count > 0), "{successes:?}");
}
