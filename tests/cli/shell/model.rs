//! Seeded random work by agents, a person and git, with commands that overlap, go unreported or are killed.
//!
//! Every line is written once, and names its file and its place there. So the tree is a set of lines, and the test sees
//! for itself which lines each step adds and removes. Undoing a turn has to reverse just that turn's steps.
//!
//! `EDITGATE_MODEL_SEEDS=100..400` runs other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use super::turns;
use crate::support::{Agent, Call, Project, finish};

const STEPS: usize = 70;
const TRACKED: [&str; 3] = ["a", "d/b", "d/c"];
/// Each tracked file begins with this many lines. A new line goes between two that have none between them yet.
const PLACES: usize = 120;
/// The session of each agent. The last is a subagent.
const SESSION_OF: [usize; 4] = [0, 1, 2, 0];

type Lines = BTreeSet<String>;

#[derive(Default)]
struct Effect {
    added: Lines,
    removed: Lines,
    /// It only added and removed lines between first ones.
    is_plain: bool,
}

#[derive(Default)]
struct Turn {
    /// Oldest first.
    effects: Vec<Effect>,
    /// Lines of the turn's own that an undo may leave, since it cannot be known who changed them.
    in_doubt: Lines,
}

/// A command that has been announced.
struct Running {
    agent: usize,
    call: Call,
    work: Work,
    /// `None` until it has run.
    effect: Option<Effect>,
    /// With a command of another session's.
    has_overlapped: bool,
    /// Of any other command.
    has_had_company: bool,
    /// The files that others have changed since it began.
    shared: BTreeSet<String>,
}

#[derive(Clone, Debug)]
struct Work {
    kind: Kind,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    AddsLines,
    Removes,
    /// What it changes is git's doing.
    ChecksOut,
}

#[derive(Debug, Default)]
struct Counts {
    undone: usize,
    refused: usize,
    killed: usize,
}

struct Play<'a> {
    project: &'a Project,
    agents: [Agent<'a>; 4],
    random: TestRng,
    lines: Lines,
    /// How many places are taken.
    written: usize,
    turns: Vec<Turn>,
    turn_of_session: [usize; 3],
    running: Vec<Running>,
    /// Agents with a command that will never be reported.
    silent: BTreeSet<usize>,
    /// What was on disk when a hook looked, unless the person has since removed it.
    saved: Lines,
    trace: Vec<String>,
    counts: &'a mut Counts,
}

fn file_of(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

/// What the files hold. Each has to be its own lines, in order, and each line once.
fn lines_on_disk(project: &Project) -> Lines {
    let mut all = Lines::new();
    for (path, (bytes, _)) in project.tree() {
        let text = String::from_utf8(bytes).unwrap();
        let is_sound = text.lines().is_sorted_by(|one, next| one < next) && text.lines().all(|it| file_of(it) == path);
        // An undo leaves a file that another turn created, even with no line in it.
        assert!(is_sound && (text.is_empty() || text.ends_with('\n')), "{path} is garbled:\n{text}");
        all.extend(text.lines().map(str::to_owned));
    }
    all
}

/// Whether the first line above it is there.
fn has_its_place(lines: &Lines, line: &str) -> bool {
    lines.contains(&line.replace("new", "first"))
}

impl Effect {
    fn lines(&self) -> impl Iterator<Item = &String> {
        self.added.iter().chain(&self.removed)
    }
}

impl Play<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    fn one_of(&mut self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let found: Vec<_> = self.lines.iter().filter(|line| wanted(line)).cloned().collect();
        (!found.is_empty()).then(|| found[self.below(found.len())].clone())
    }

    fn new_line(&mut self, path: &str) -> String {
        self.written += 1;
        assert!(self.written < PLACES);
        format!("{path} {:03} new", self.written * 37 % PLACES)
    }

    fn some_file(&mut self) -> String {
        let is_new = self.below(7) == 0;
        let line = self.one_of(|line| line.starts_with('n') == is_new);
        line.map_or_else(|| self.new_file(), |line| file_of(&line).to_owned())
    }

    fn new_file(&mut self) -> String {
        format!("n{}/{}", self.below(2), self.written)
    }

    fn add_line(&mut self, path: &str) -> String {
        let line = self.new_line(path);
        format!("mkdir -p $(dirname {path}) && echo {line} >> {path} && LC_ALL=C sort -o {path} {path}")
    }

    fn file_work(&mut self) -> Work {
        let (path, new, old) = (self.some_file(), self.new_file(), self.one_of(|line| line.ends_with("new")));
        let (kind, text) = match (self.below(10), old) {
            (0, _) if self.below(2) == 0 => (Kind::Removes, format!("rm -f {path}")),
            (1 | 2, Some(line)) => {
                let path = file_of(&line);
                (Kind::Removes, format!("grep -svx '{line}' {path} > ../out && cat ../out > {path} || rm -f {path}"))
            }
            (3, _) => (Kind::AddsLines, format!("{} && {}", self.add_line(&new), self.add_line(&path))),
            _ => (Kind::AddsLines, self.add_line(&path)),
        };
        Work { kind, text }
    }

    fn git_work(&mut self) -> Work {
        let (commit, path) = ("git add -A && git commit -q --allow-empty -m work", self.some_file());
        let switch = "git switch -q -";
        let (kind, text) = match self.below(11) {
            0 => (Kind::Removes, "git reset -q --hard".into()),
            1 => (Kind::Removes, "git clean -qfd".into()),
            2 => (Kind::Removes, format!("git restore {path} || true")),
            3 => (Kind::Removes, "git stash -q".into()),
            4 => (Kind::Removes, "git stash -qu".into()),
            5 | 6 => (Kind::ChecksOut, "git stash pop || git reset -q".into()),
            7 => (Kind::AddsLines, format!("{} && {commit}", self.add_line(&path))),
            8 => (Kind::ChecksOut, commit.into()),
            9 => (Kind::ChecksOut, format!("{switch} || true")),
            _ => (Kind::ChecksOut, format!("{commit} && {switch}")),
        };
        Work { kind, text }
    }

    /// What has changed since the last look.
    fn look(&mut self) -> Effect {
        let before = std::mem::replace(&mut self.lines, lines_on_disk(self.project));
        let (added, removed) = (&self.lines - &before, &before - &self.lines);
        let is_plain =
            added.union(&removed).all(|line| has_its_place(&before, line) && has_its_place(&self.lines, line));
        let effect = Effect { added, removed, is_plain };
        for running in &mut self.running {
            running.shared.extend(effect.lines().map(|line| file_of(line).to_owned()));
        }
        effect
    }

    fn turn(&mut self, agent: usize) -> &mut Turn {
        &mut self.turns[self.turn_of_session[SESSION_OF[agent]]]
    }

    fn note_as_saved(&mut self) {
        self.saved.extend(self.lines.iter().cloned());
    }

    fn is_overlapped(&self, agent: usize) -> bool {
        let mut others = self.running.iter().map(|running| &running.agent).chain(&self.silent);
        others.any(|other| SESSION_OF[*other] != SESSION_OF[agent])
    }

    /// Tells the running commands that one of `agent`'s begins.
    fn overlap(&mut self, agent: usize) {
        for running in &mut self.running {
            running.has_overlapped |= SESSION_OF[running.agent] != SESSION_OF[agent];
            running.has_had_company = true;
        }
    }

    fn credit(&mut self, agent: usize, effect: Effect, is_sure: bool) {
        match is_sure {
            _ if effect.lines().next().is_none() => {}
            true => self.turn(agent).effects.push(effect),
            false => self.turn(agent).in_doubt.extend(effect.lines().cloned()),
        }
    }

    fn prompt(&mut self, session: usize) {
        while let Some(at) = self.running.iter().position(|running| SESSION_OF[running.agent] == session) {
            self.end(at);
        }
        self.trace.push(format!("{session} begins turn {}", self.turns.len()));
        if session == SESSION_OF[3] && self.silent.remove(&3) {
            self.agents[3].stop().unwrap();
        }
        self.agents[session].prompt(&self.turns.len().to_string());
        self.silent.remove(&session);
        self.turn_of_session[session] = self.turns.len();
        self.turns.push(Turn::default());
    }

    fn begin(&mut self, agent: usize, work: Work) -> usize {
        self.trace.push(format!("{agent} announces: {}", work.text));
        let call = self.agents[agent].begin(&format!("{} # {}", work.text, self.trace.len()));
        self.note_as_saved();
        self.overlap(agent);
        let (has_overlapped, has_had_company) = (self.is_overlapped(agent), !self.running.is_empty());
        self.running.push(Running {
            agent,
            call,
            work,
            effect: None,
            has_overlapped,
            has_had_company,
            shared: BTreeSet::new(),
        });
        self.running.len() - 1
    }

    fn run(&mut self, at: usize) {
        let mut running = self.running.remove(at);
        if running.effect.is_none() {
            self.trace.push(format!("{} runs: {}", running.agent, running.work.text));
            self.project.sh(&running.work.text);
            running.effect = Some(self.look());
        }
        self.running.insert(at, running);
    }

    fn end(&mut self, at: usize) {
        self.run(at);
        let Running { agent, call, work, effect, has_overlapped, shared, .. } = self.running.remove(at);
        self.trace.push(format!("{agent} reports: {}", work.text));
        let told = self.agents[agent].end(call);
        assert!(told.user.is_empty() && !told.agent.contains("not_recorded"), "{told:?}");
        self.note_as_saved();
        let effect = effect.unwrap();
        // Only lines that are added to a file that is there can be told apart from what else happens to it meanwhile.
        let is_clear = |line: &String| {
            !shared.contains(file_of(line))
                || work.kind == Kind::AddsLines
                    && self.running.is_empty()
                    && effect.is_plain
                    && self.lines.contains(line)
        };
        let is_sure = !has_overlapped && effect.lines().all(is_clear);
        if work.kind != Kind::ChecksOut || !is_sure {
            self.credit(agent, effect, is_sure);
        }
    }

    /// The host never reports the command's end, or its hook is killed, perhaps after it has done its work.
    fn lose(&mut self, at: usize, is_killed: bool) {
        if is_killed || self.below(2) == 0 {
            self.run(at);
        }
        let Running { agent, call, effect, has_had_company, .. } = self.running.remove(at);
        self.trace.push(format!("{agent} is lost; killed: {is_killed}"));
        if is_killed {
            self.kill_hook(agent, &self.agents[agent].after(&call));
        }
        self.silent.insert(agent);
        // Another command of the session may have seen it too.
        if is_killed || has_had_company {
            self.credit(agent, effect.unwrap_or_default(), false);
        }
    }

    /// At some point of its work, which no check depends on.
    fn kill_hook(&mut self, agent: usize, event: &Value) {
        let mut child = self.agents[agent].hook().stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        let polls = 1 << self.below(17);
        if (0..polls + self.below(polls)).all(|_| child.try_wait().unwrap().is_none()) {
            child.kill().unwrap();
        }
        self.counts.killed += usize::from(child.wait().unwrap().signal().is_some());
    }

    fn record(&mut self, agent: usize, work: Work, is_killed: bool) {
        let text = format!("{}{}", work.text, if is_killed { "; kill -KILL $PPID" } else { "" });
        self.trace.push(format!("{agent} records: {text}"));
        self.note_as_saved();
        self.overlap(agent);
        let args = ["record", "--session", &self.agents[agent].session(), "--", "sh", "-c", &text];
        let output = finish(self.project.command(&args), "");
        assert!(if is_killed { output.status.signal().is_some() } else { output.status.success() }, "{output:?}");
        self.counts.killed += usize::from(is_killed);
        let (effect, is_alone) = (self.look(), self.running.is_empty());
        if is_killed {
            // It counts as running until the next hook finds its process gone.
            self.silent.insert(agent);
        }
        if work.kind != Kind::ChecksOut && !(is_killed && is_alone) {
            self.credit(agent, effect, !is_killed && !self.is_overlapped(agent));
        }
    }

    /// Adds a line through the gate or the host. A command may end before the host has reported it.
    fn edit(&mut self, agent: usize, is_by_host: bool) {
        let Some(file) = self.one_of(|line| line.ends_with("first")).map(|line| file_of(&line).to_owned()) else {
            return;
        };
        let line = self.new_line(&file);
        let (old, session) = (line.replace("new", "first"), self.agents[agent].session());
        let new = format!("{old}\n{line}");
        self.trace.push(format!("{agent} edits in: {line}; by the host: {is_by_host}"));
        self.project.ok(&["read", &file, "--session", &session]);
        if !is_by_host {
            self.project.edit(&file, &old, &new, &["--session", &session]);
            let effect = self.look();
            return self.credit(agent, effect, true);
        }
        let call = self.agents[agent].begin_edit(&file, &old, &new);
        self.project.put(&file, self.project.text(&file).replace(&old, &new));
        let effect = self.look();
        let mut is_sure = true;
        if let Some(at) = self.running.iter().position(|running| running.effect.is_some()) {
            let other = self.running[at].agent;
            // The command's changes to that file can no longer be told from the edit.
            self.running[at].has_overlapped = true;
            is_sure = other != agent;
            self.end(at);
        }
        self.agents[agent].end(call).nothing();
        self.credit(agent, effect, is_sure);
    }

    fn save_as_a_person(&mut self) {
        let work = if self.below(5) == 0 { self.git_work() } else { self.file_work() };
        self.trace.push(format!("the person runs: {}", work.text));
        self.run_unwatched(&work);
    }

    /// Only the snapshot has a file that the person has just made, and no end of a command asks for it.
    fn destroy_unreported(&mut self, agent: usize) {
        let path = self.new_file();
        let text = self.add_line(&path);
        self.trace.push(format!("the person runs: {text}"));
        self.run_unwatched(&Work { kind: Kind::AddsLines, text });
        let at = self.begin(agent, Work { kind: Kind::Removes, text: format!("rm {path}") });
        self.run(at);
        self.lose(at, false);
    }

    fn run_unwatched(&mut self, work: &Work) {
        self.project.sh(&work.text);
        let removed = self.look().removed;
        self.saved = &self.saved - &removed;
    }

    fn undo(&mut self, number: usize) {
        self.trace.push(format!("undo turn {number}"));
        let (mut expected, turn) = (self.lines.clone(), &self.turns[number]);
        for Effect { added, removed, .. } in turn.effects.iter().rev() {
            expected = &(&expected - added) | removed;
        }
        // A line that the turn removed and put back, and that has gone since, need not come again.
        let last_effect = |line: &String| turn.effects.iter().rfind(|it| it.lines().any(|other| other == line));
        let mut gone_since = &expected - &self.lines;
        gone_since.retain(|line| last_effect(line).is_some_and(|it| it.added.contains(line)));
        let is_plain = |it: &Effect| it.is_plain && it.lines().all(|line| has_its_place(&self.lines, line));
        let may_conflict = !turn.in_doubt.is_empty() || !turn.effects.iter().all(is_plain);
        let listed = self.project.ok(&["log", "--turns", "-n", "100"]);
        let label = number.to_string();
        let found = listed["turns"].as_array().unwrap().iter().find(|turn| turn["label"] == label.as_str());
        let tree = self.project.tree();
        let reply = found.map(|turn| self.project.json(&["undo", &format!("--turn={}", turn["id"].as_str().unwrap())]));
        let code = reply.as_ref().map_or("not listed", |reply| reply.code());
        self.trace.push(format!("  {code}"));
        assert!(["ok", "unchanged", "conflict", "nothing_to_undo", "not listed"].contains(&code), "{reply:?}");
        assert!(code == "ok" || self.project.tree() == tree, "{code}, yet something changed");
        self.sort_what_came_back();
        self.look();
        if code == "conflict" {
            assert!(may_conflict, "{reply:?}");
            self.counts.refused += 1;
            return;
        }
        let turn = &mut self.turns[number];
        let wrong: Vec<_> = expected
            .symmetric_difference(&self.lines)
            .filter(|it| !turn.in_doubt.contains(*it) && !gone_since.contains(*it))
            .collect();
        let wrong = Vec::from_iter(
            wrong.iter().take(8).map(|line| (line, if expected.contains(*line) { "missing" } else { "there" })),
        );
        assert!(wrong.is_empty(), "{wrong:?}");
        if code == "ok" {
            self.counts.undone += 1;
            turn.effects.clear();
        }
    }

    /// Nothing tells whether a line that comes back goes above or below one that was written in its place since. All
    /// other lines have to be in order.
    fn sort_what_came_back(&self) {
        for path in self.project.tree().into_keys() {
            let text = self.project.text(&path);
            let mut lines = Vec::from_iter(text.split_inclusive('\n'));
            let was_there = |line: &str| self.lines.contains(line.trim_end());
            assert!(lines.iter().filter(|line| was_there(line)).is_sorted(), "{text}");
            for back in lines.iter().filter(|line| !was_there(line)) {
                assert!(lines.iter().filter(|line| *line == back || line.ends_with("first\n")).is_sorted(), "{text}");
            }
            if !lines.is_sorted() {
                lines.sort_unstable();
                self.project.put(&path, lines.concat());
            }
        }
    }

    fn step(&mut self) {
        let (agent, is_quiet) = (self.below(4), self.running.is_empty());
        let at = (!is_quiet).then(|| self.below(self.running.len()));
        let work = if is_quiet && self.below(3) == 0 { self.git_work() } else { self.file_work() };
        let is_git = work.text.contains("git ");
        match (self.below(100), at) {
            (0..12, Some(at)) => self.run(at),
            (12..42, Some(at)) => self.end(at),
            (42..45, Some(at)) => self.lose(at, false),
            (45..52, Some(at)) => self.lose(at, true),
            (0..11, None) => self.save_as_a_person(),
            (11..14, None) => self.destroy_unreported(agent),
            (14..16, None) => {
                self.trace.push(format!("{agent} is killed at the start of: {}", work.text));
                self.kill_hook(agent, &self.agents[agent].before_command(&work.text));
                self.silent.insert(agent);
                self.run_unwatched(&work);
            }
            (16..40, None) | (52..56, _) => {
                let at = self.begin(agent, work);
                self.end(at);
            }
            (40..52, None) | (56..60, _) if !is_git => drop(self.begin(agent, work)),
            (..66, _) => self.record(agent, work, false),
            (66..68, _) => self.record(agent, work, true),
            (68..73, _) => self.edit(agent, false),
            (73..78, _) => self.edit(agent, true),
            (78..88, _) => self.prompt(self.silent.first().map_or(SESSION_OF[agent], |silent| SESSION_OF[*silent])),
            _ => {
                let is_at_work =
                    |number| self.running.iter().any(|it| self.turn_of_session[SESSION_OF[it.agent]] == number);
                let has_work = |number: &usize| !self.turns[*number].effects.is_empty() && !is_at_work(*number);
                let newest: Vec<_> = (0..self.turns.len()).rev().filter(has_work).take(3).collect();
                if let Some(number) = newest.get(self.below(newest.len().max(1))) {
                    self.undo(*number);
                }
            }
        }
    }

    fn assert_nothing_saved_is_lost(&self) {
        let in_history = self.project.history(&["log", "-p", "--format=", "edits"]);
        let committed = self.project.git(&["log", "-p", "--format=", "--branches"]);
        let added = in_history.lines().chain(committed.lines()).filter_map(|line| line.strip_prefix('+'));
        let lost = &(&self.saved - &self.lines) - &added.map(str::to_owned).collect();
        assert!(lost.is_empty(), "lost: {lost:?}");
    }
}

impl Drop for Play<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.trace.join("\n"));
        }
    }
}

fn play(seed: u64, counts: &mut Counts) {
    let first = |path| (path, (0..PLACES).map(|place| format!("{path} {place:03} first\n")).collect());
    let files: BTreeMap<_, String> = TRACKED.map(first).into();
    let project = &Project::unread(&Vec::from_iter(files.iter().map(|(path, text)| (*path, text.as_str()))));
    project.git(&["switch", "-qc", "other"]);
    let parent = Agent::new(project, "x");
    let subagent = parent.subagent("sub");
    let mut play = Play {
        project,
        agents: [parent, Agent::of("codex", project, "y"), Agent::of("gemini", project, "z"), subagent],
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
        lines: lines_on_disk(project),
        written: 0,
        turns: Vec::new(),
        turn_of_session: [0; 3],
        running: Vec::new(),
        silent: BTreeSet::new(),
        saved: Lines::new(),
        trace: vec![format!("seed {seed}")],
        counts,
    };
    (0..3).for_each(|session| play.prompt(session));
    (0..STEPS).for_each(|_| play.step());
    (0..3).for_each(|session| play.prompt(session));
    play.assert_nothing_saved_is_lost();
    turns(project, "label").iter().for_each(|label| play.undo(label.parse().unwrap()));
    project.history(&["fsck", "--strict"]);
}

#[test]
fn undoing_a_turn_takes_out_its_work_and_nothing_else_and_nothing_saved_is_lost() {
    let seeds = std::env::var("EDITGATE_MODEL_SEEDS").unwrap_or("0..5".into());
    let (first, end) = seeds.split_once("..").expect("a range, such as 0..100");
    let (seeds, mut counts) = (first.parse().unwrap()..end.parse().unwrap(), Counts::default());
    seeds.clone().for_each(|seed| play(seed, &mut counts));
    println!("{counts:?}");
    assert!(counts.undone >= 3 * seeds.count() && counts.killed > 0, "{counts:?}");
}
