//! Seeded random work by agents, a person and git, with events that are dropped, late or repeated, and hooks that are killed.
//!
//! Files are mostly repeated lines. Each change also adds or removes a marker, a line that is written only once. From the
//! order of events alone, the test works out which sessions the table in `docs/review.md` may credit with each marker, and
//! which one it must. It holds the history and `undo` to that, and looks for every version that a snapshot has seen.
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

const STEPS: usize = 90;
const FILES: [&str; 6] = ["a", "d/b", "d/c", "new", "n/one", "n/two"];
const TRACKED: usize = 3;
const REPEATED: [&str; 4] = ["}\n", "\n", "    return;\n", "}\n"];
const SESSIONS: [&str; 3] = ["x", "y", "z"];
/// The session of each agent. The last is a subagent.
const SESSION_OF: [usize; 4] = [0, 1, 2, 0];

/// A marker, and whether it is added or removed.
type Mark = (String, bool);

/// A command that editgate may take to be running.
struct Command {
    agent: usize,
    turn: usize,
    call: Option<Call>,
    /// The file that its text names.
    names: Option<&'static str>,
    /// The hook before it has done all its work, and none has said that it is over.
    is_known: bool,
    /// Permission was asked for, and no end has come.
    may_be_declined: bool,
    has_run: bool,
}

#[derive(Debug, Default)]
struct Counts {
    credited: usize,
    undone: usize,
    refused: usize,
    killed: usize,
}

struct Play<'a> {
    project: &'a Project,
    agents: [Agent<'a>; 4],
    random: TestRng,
    markers: BTreeSet<String>,
    written: usize,
    /// Each turn's session.
    turns: Vec<usize>,
    turn_of_session: [usize; 3],
    commands: Vec<Command>,
    /// Ends that have been reported, and may be again.
    ended: Vec<(usize, Value)>,
    /// The sessions that may be credited with certainty.
    allowed: BTreeMap<Mark, BTreeSet<usize>>,
    /// Markers that a turn has surely added.
    owed: BTreeMap<String, usize>,
    /// The files as the hooks that took a snapshot have found them.
    saved: BTreeSet<(String, Vec<u8>)>,
    trace: Vec<String>,
    counts: &'a mut Counts,
}

fn markers_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.starts_with("marker"))
}

impl Play<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    fn some_file(&mut self) -> &'static str {
        FILES[if self.below(3) == 0 { self.below(FILES.len()) } else { self.below(TRACKED) }]
    }

    fn new_lines(&mut self) -> String {
        self.written += 1;
        let repeated = &REPEATED[self.below(REPEATED.len())..];
        format!("marker {}\n{}", self.written, repeated.concat())
    }

    /// Another version of the file, or none.
    fn changed(&mut self, path: &str) -> Option<String> {
        let text = String::from_utf8(self.project.get(path).unwrap_or_default()).unwrap();
        let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
        let markers = Vec::from_iter((0..lines.len()).filter(|at| lines[*at].starts_with("marker")));
        match self.below(12) {
            0 if !markers.is_empty() => return None,
            1 | 2 if !markers.is_empty() => drop(lines.remove(markers[self.below(markers.len())])),
            _ => {
                let at = self.below(lines.len() + 1);
                lines.insert(at, self.new_lines());
            }
        }
        Some(lines.concat())
    }

    fn change(&mut self, path: &str) {
        match self.changed(path) {
            Some(text) => self.project.put(path, text),
            None => self.project.remove(path),
        }
    }

    /// What has changed since the last look.
    fn look(&mut self) -> Vec<Mark> {
        let text = String::from_utf8(self.project.tree().into_values().flat_map(|(bytes, _)| bytes).collect()).unwrap();
        let is_sound =
            |line: &str| line.starts_with("marker ") || line.starts_with("first ") || REPEATED.contains(&line);
        assert!(text.split_inclusive('\n').all(is_sound), "garbled:\n{text}");
        let before = std::mem::replace(&mut self.markers, markers_in(&text).map(str::to_owned).collect());
        assert_eq!(markers_in(&text).count(), self.markers.len(), "a marker is there twice:\n{text}");
        let marks = before.symmetric_difference(&self.markers).map(|marker| (marker.clone(), !before.contains(marker)));
        let marks = Vec::from_iter(marks);
        self.trace.push(format!("    {marks:?}"));
        marks
    }

    /// The sessions that the table may give a change to `path` that is made now. Every command here is quick.
    fn candidates(&self, path: Option<&str>) -> BTreeSet<usize> {
        let names = |command: &Command| command.names.is_some() && (command.names == path || path.is_none());
        let may_have_it = |own: &&Command| {
            let mut others =
                self.commands.iter().filter(|it| it.is_known && SESSION_OF[it.agent] != SESSION_OF[own.agent]);
            !others.any(|other| path.is_some() && names(other) || !names(own))
        };
        self.commands.iter().filter(may_have_it).map(|command| SESSION_OF[command.agent]).collect()
    }

    /// Looks, and lets the table decide. `author` is the session whose own tool has made the change.
    fn note(&mut self, path: Option<&str>, author: Option<usize>) -> Vec<Mark> {
        let (marks, sessions) = (self.look(), author.map_or_else(|| self.candidates(path), |it| [it].into()));
        for mark in &marks {
            self.allowed.entry(mark.clone()).or_default().extend(&sessions);
            self.owed.remove(&mark.0);
        }
        marks
    }

    fn owe(&mut self, marks: Vec<Mark>, turn: usize) {
        self.owed.extend(marks.into_iter().filter(|(_, is_added)| *is_added).map(|(marker, _)| (marker, turn)));
    }

    fn note_as_saved(&mut self) {
        self.saved.extend(self.project.tree().into_iter().map(|(path, (bytes, _))| (path, bytes)));
    }

    fn prompt(&mut self, session: usize) {
        self.trace.push(format!("{session} begins turn {}", self.turns.len()));
        if session == SESSION_OF[3] {
            self.agents[3].stop().unwrap();
        }
        self.agents[session].prompt(&self.turns.len().to_string());
        self.note_as_saved();
        self.commands.retain(|command| SESSION_OF[command.agent] != session);
        self.ended.retain(|(agent, _)| SESSION_OF[*agent] != session);
        self.turn_of_session[session] = self.turns.len();
        self.turns.push(session);
    }

    fn begin(&mut self, agent: usize, text: &str, names: Option<&'static str>, fault: usize) -> usize {
        self.trace.push(format!("{agent} begins `{text}` with fault {fault}"));
        let call = Call::of(self.agents[agent].before_command(&format!("{text} # {}", self.trace.len())));
        match fault {
            0 => {}
            1 => self.kill_hook(agent, &call.event),
            2 => drop([self.agents[agent].tell(&call.event), self.agents[agent].tell(&call.event)]),
            _ => drop(self.agents[agent].tell(&call.event)),
        }
        if fault > 1 {
            self.note_as_saved();
        } else {
            // Nobody knows when it began, so it is a rival for all that is still open of its file.
            self.owed.retain(|_, turn| !self.commands.iter().any(|it| it.turn == *turn && it.names == names));
        }
        if fault == 3 {
            self.agents[agent].ask(&call);
        }
        let (turn, call) = (self.turn_of_session[SESSION_OF[agent]], Some(call));
        let (is_known, may_be_declined) = (fault > 1, fault == 3);
        self.commands.push(Command { agent, turn, call, names, is_known, may_be_declined, has_run: false });
        self.commands.len() - 1
    }

    fn begin_any(&mut self, agent: usize, fault: usize) -> usize {
        let names = (self.below(3) > 0).then(|| self.some_file());
        self.begin(agent, &names.map_or("make".to_owned(), |path| format!("tool > {path}")), names, fault)
    }

    fn run(&mut self, at: usize) {
        let Command { agent, turn, names, is_known, may_be_declined, has_run, .. } = self.commands[at];
        if !has_run {
            let path = names.unwrap_or_else(|| self.some_file());
            self.trace.push(format!("{agent} changes {path}"));
            self.change(path);
            let marks = self.note(Some(path), None);
            let is_named_once = names.is_some() && self.commands.iter().filter(|it| it.names == names).count() == 1;
            if is_known && !may_be_declined && is_named_once {
                self.owe(marks, turn);
            }
        }
        self.commands[at].has_run = true;
    }

    fn end(&mut self, at: usize, fault: usize) {
        self.run(at);
        let Some(call) = self.commands[at].call.take() else { return };
        let agent = self.commands[at].agent;
        let event = self.agents[agent].after(&call);
        self.trace.push(format!("{agent} ends {} with fault {fault}", event["tool_input"]));
        match fault {
            0 => {}
            1 => {
                self.kill_hook(agent, &event);
                self.commands[at].is_known = false;
            }
            _ => {
                let told = self.agents[agent].tell(&event);
                assert!(
                    told.user.lines().all(|line| line.contains("(foreign_work)"))
                        && !told.agent.contains("not_recorded"),
                    "{told:?}"
                );
                self.note_as_saved();
                self.commands.remove(at);
                self.ended.push((agent, event));
            }
        }
    }

    fn repeat_an_end(&mut self) {
        if !self.ended.is_empty() {
            let at = self.below(self.ended.len());
            self.trace.push(format!("again: {}", self.ended[at].1));
            self.agents[self.ended[at].0].tell(&self.ended[at].1);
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

    fn record(&mut self, agent: usize, is_killed: bool) {
        let path = self.some_file();
        let next = self.changed(path);
        next.iter().for_each(|text| self.project.put("../next", text));
        let text = next.map_or(format!("rm {path}"), |_| format!("mkdir -p d n; cat ../next > {path}"));
        let text = if is_killed { text + "; kill -KILL $PPID" } else { text };
        self.trace.push(format!("{agent} records `{text}`"));
        self.note_as_saved();
        let args = ["record", "--session", &self.agents[agent].session(), "--", "sh", "-c", &text];
        let output = finish(self.project.command(&args), "");
        assert!(if is_killed { output.status.signal().is_some() } else { output.status.success() }, "{output:?}");
        let (turn, names) = (self.turn_of_session[SESSION_OF[agent]], Some(path));
        let is_named_once = self.commands.iter().all(|it| it.names != names);
        self.commands.push(Command {
            agent,
            turn,
            call: None,
            names,
            is_known: false,
            may_be_declined: false,
            has_run: true,
        });
        let marks = self.note(names, None);
        if is_named_once {
            self.owe(marks, turn);
        }
        if !is_killed {
            self.commands.pop();
        }
    }

    /// Adds lines below one that is unique, through the gate or the host.
    fn edit(&mut self, agent: usize, is_by_host: bool) {
        let (path, session) = (FILES[self.below(TRACKED)], self.agents[agent].session());
        let old = format!("first {path} {}\n", self.below(8));
        if !self.project.exists(path) || !self.project.text(path).contains(&old) {
            return;
        }
        let new = old.clone() + &self.new_lines();
        self.trace.push(format!("{agent} edits {path}; by the host: {is_by_host}"));
        self.project.ok(&["read", path, "--session", &session]);
        let call = is_by_host.then(|| self.agents[agent].begin_edit(path, &old, &new));
        match call {
            Some(_) => self.project.put(path, self.project.text(path).replace(&old, &new)),
            None => drop(self.project.edit(path, &old, &new, &["--session", &session])),
        }
        let marks = self.note(Some(path), Some(SESSION_OF[agent]));
        self.owe(marks, self.turn_of_session[SESSION_OF[agent]]);
        let Some(call) = call else { return };
        if let Some(at) = self.commands.iter().position(|command| command.has_run && command.call.is_some()) {
            self.end(at, 2);
        }
        self.agents[agent].end(call);
    }

    /// Perhaps during a command that cannot write.
    fn save_as_a_person(&mut self, agent: usize) {
        let (call, path) = ((self.below(2) == 0).then(|| self.agents[agent].begin("git log | head")), self.some_file());
        self.trace.push(format!("the person changes {path}"));
        self.change(path);
        self.note(Some(path), None);
        call.into_iter().for_each(|call| self.agents[agent].end(call).nothing());
    }

    /// What git only carries along, or puts back, stays its author's.
    fn git(&mut self, agent: usize) {
        let commit = "git add -A && git commit -q --allow-empty -m work";
        let (destroys, text) = match self.below(9) {
            0 => (true, "git reset -q --hard".to_owned()),
            1 => (true, "git clean -qfd".into()),
            2 => (true, "git stash -q".into()),
            3 => (true, "git stash -qu".into()),
            4 | 5 => (false, format!("{commit} && git switch -q -")),
            6 => (false, "git stash -qu && git stash pop -q || true".into()),
            _ => (false, commit.into()),
        };
        let at = (self.below(4) > 0).then(|| self.begin(agent, &text, None, 9));
        self.trace.push(format!("git runs: {text}"));
        let is_stashed = text.contains("stash") && self.project.git(&["status", "--porcelain"]).is_empty();
        if !is_stashed {
            self.project.sh(&text);
        }
        if destroys {
            drop(self.note(None, None))
        } else {
            drop(self.look())
        }
        self.owed.clear();
        if let Some(at) = at {
            self.commands[at].has_run = true;
            self.end(at, 2);
        }
    }

    /// Gives the answer's code.
    fn undo(&mut self, turn: usize) -> String {
        self.trace.push(format!("undo turn {turn}"));
        let (listed, tree) = (self.project.ok(&["log", "--turns", "-n", "200"]), self.project.tree());
        let found = listed["turns"].as_array().unwrap().iter().find(|it| it["label"] == turn.to_string().as_str());
        let reply = found.map(|it| self.project.json(&["undo", &format!("--turn={}", it["id"].as_str().unwrap())]));
        let code = reply.as_ref().map_or("not listed", |reply| reply.code());
        self.trace.push(format!("  {code}"));
        assert!(["ok", "unchanged", "conflict", "nothing_to_undo", "not listed"].contains(&code), "{reply:?}");
        assert!(code == "ok" || self.project.tree() == tree, "{code}, yet something changed");
        for (marker, is_added) in self.look() {
            let may_have = self.allowed.get(&(marker.clone(), !is_added));
            assert!(
                may_have.is_some_and(|sessions| sessions.contains(&self.turns[turn])),
                "{marker} is not the turn's"
            );
            self.owed.remove(&marker);
        }
        let left = Vec::from_iter(self.owed.iter().filter(|(_, its)| **its == turn));
        assert!(code == "conflict" || left.is_empty(), "not undone: {left:?}");
        self.counts.undone += usize::from(code == "ok");
        self.counts.refused += usize::from(code == "conflict");
        code.to_owned()
    }

    /// With nobody else at work, an undo is exact, whatever became of the commands' ends.
    fn work_alone_and_undo(&mut self, agent: usize) {
        (0..3).for_each(|session| self.prompt(session));
        let (before, turn) = (self.project.tree(), self.turn_of_session[SESSION_OF[agent]]);
        for _ in 0..=self.below(3) {
            let (path, fault) = (self.some_file(), self.below(4));
            let at = self.begin(agent, &format!("tool > {path}"), Some(path), 9);
            self.end(at, fault);
        }
        self.undo(turn);
        assert!(self.project.tree() == before, "the undo was not exact");
    }

    fn step(&mut self) {
        let (agent, fault) = (self.below(4), self.below(9));
        let unreported = Vec::from_iter((0..self.commands.len()).filter(|at| self.commands[*at].call.is_some()));
        let at = unreported.get(self.below(unreported.len().max(1))).copied();
        match (self.below(100), at) {
            (0..10, Some(at)) => self.run(at),
            (10..35, Some(at)) => self.end(at, fault),
            (0..12, None) if self.commands.is_empty() => self.git(agent),
            (..45, _) => {
                let (at, fault) = (self.begin_any(agent, fault), self.below(9));
                self.end(at, fault);
            }
            (45..54, _) => drop(self.begin_any(agent, fault)),
            (54..62, _) => self.save_as_a_person(agent),
            (62..66, _) => self.record(agent, fault < 3),
            (66..73, _) => self.edit(agent, fault < 5),
            (73..76, _) => self.repeat_an_end(),
            (76..78, _) => self.work_alone_and_undo(agent),
            (78..92, _) => self.prompt(SESSION_OF[self.commands.first().map_or(agent, |command| command.agent)]),
            _ => {
                let turn = self.turns.len() - 1 - self.below(self.turns.len().min(4));
                self.undo(turn);
            }
        }
    }

    fn assert_nothing_saved_is_lost(&self) {
        let kept = self.project.history(&["rev-list", "--objects", "edits"])
            + &self.project.git(&["rev-list", "--objects", "--branches"]);
        let (mut names, tree) = (Vec::new(), self.project.tree());
        let gone =
            Vec::from_iter(self.saved.iter().filter(|(path, bytes)| tree.get(path).is_none_or(|it| it.0 != *bytes)));
        for (at, (_, bytes)) in gone.iter().enumerate() {
            names.push(format!("../saved/{at}"));
            self.project.put(&names[at], bytes);
        }
        let ids =
            self.project.git(&Vec::from_iter(["hash-object"].into_iter().chain(names.iter().map(String::as_str))));
        for (id, (path, bytes)) in ids.lines().zip(gone) {
            assert!(
                kept.contains(id),
                "lost: {path} with {:?}",
                Vec::from_iter(markers_in(str::from_utf8(bytes).unwrap()))
            );
        }
    }

    fn assert_credit_is_by_the_table(&mut self) {
        let (log, patches) =
            (self.project.ok(&["log", "-n", "1000"]), self.project.history(&["log", "-p", "--format=@%H", "edits"]));
        let is_certain = |it: &&Value| (it["kind"] == "shell" || it["kind"] == "edit") && it["uncertain"] != true;
        for revision in log["revisions"].as_array().unwrap().iter().filter(is_certain) {
            let session = SESSIONS.iter().position(|id| revision["session"].as_str().unwrap().starts_with(id)).unwrap();
            let patch = patches.split_once(&format!("@{}", revision["rev"].as_str().unwrap())).unwrap().1;
            let lines =
                Vec::from_iter(patch.lines().take_while(|line| line.starts_with("@@") || !line.starts_with('@')));
            let side = |sign| {
                BTreeSet::from_iter(lines.iter().filter_map(|line| line.strip_prefix(sign)).flat_map(markers_in))
            };
            let (added, removed) = (side('+'), side('-'));
            for marker in added.symmetric_difference(&removed) {
                let mark = (marker.to_string(), added.contains(marker));
                assert!(self.allowed.get(&mark).is_some_and(|it| it.contains(&session)), "{mark:?} went to {revision}");
                self.counts.credited += 1;
            }
        }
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
    let first = |path| (path, (0..8).map(|at| format!("first {path} {at}\n{}", REPEATED.concat().repeat(3))).collect());
    let files = BTreeMap::<_, String>::from_iter(FILES[..TRACKED].iter().map(first));
    let project = &Project::unread(&Vec::from_iter(files.iter().map(|(path, text)| (**path, text.as_str()))));
    project.git(&["switch", "-qc", "other"]);
    let parent = Agent::new(project, SESSIONS[0]);
    let subagent = parent.subagent("sub");
    let mut play = Play {
        project,
        agents: [parent, Agent::of("codex", project, SESSIONS[1]), Agent::of("gemini", project, SESSIONS[2]), subagent],
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
        markers: BTreeSet::new(),
        written: 0,
        turns: Vec::new(),
        turn_of_session: [0; 3],
        commands: Vec::new(),
        ended: Vec::new(),
        allowed: BTreeMap::new(),
        owed: BTreeMap::new(),
        saved: BTreeSet::new(),
        trace: vec![format!("seed {seed}")],
        counts,
    };
    (0..3).for_each(|session| play.prompt(session));
    (0..STEPS).for_each(|_| play.step());
    (0..3).for_each(|session| play.prompt(session));
    play.assert_nothing_saved_is_lost();
    play.assert_credit_is_by_the_table();
    turns(project, "label").iter().for_each(|label| drop(play.undo(label.parse().unwrap())));
    project.history(&["fsck", "--strict"]);
}

#[test]
fn nothing_saved_is_lost_and_nothing_is_credited_or_undone_without_evidence() {
    let (seeds, mut counts) = (crate::support::seeds(0..5), Counts::default());
    seeds.clone().for_each(|seed| play(seed, &mut counts));
    println!("{counts:?}");
    assert!(counts.undone >= 3 * seeds.count() && counts.killed > 0, "{counts:?}");
}
