//! Seeded random commands from several sessions and an outside writer, held against a simple model.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::Project;

const PATHS: [&str; 3] = ["a", "b", "d/c"];
const SESSIONS: [&str; 3] = ["--session=x", "--session=y", "--session=z"];

#[derive(Clone, Copy, Debug)]
enum Act {
    Read,
    Edit,
    Write,
    Append,
    Remove,
    Move(usize),
    Begin,
    Commit,
    Abort,
    OutsideWrite,
    OutsideRemove,
}

type Text = Option<String>;
/// What a held file was, what it is to be, and what the session knows of it.
type Held = (Text, Text, Option<Text>);

#[derive(Clone, Default)]
struct Session {
    knows: BTreeMap<usize, Text>,
    holds: Option<BTreeMap<usize, Held>>,
}

#[derive(Default)]
struct Model {
    disk: [Text; 3],
    sessions: [Session; 3],
    revisions: usize,
}

impl Model {
    /// The file as the session sees it, and as it last knew it.
    fn look(&self, who: usize, path: usize) -> (Text, Option<Text>) {
        let session = &self.sessions[who];
        match session.holds.as_ref().and_then(|holds| holds.get(&path)) {
            Some((_, text, known)) => (text.clone(), known.clone().or(session.knows.get(&path).cloned())),
            None => (self.disk[path].clone(), session.knows.get(&path).cloned()),
        }
    }

    fn guard(&self, who: usize, path: usize) -> Result<Text, &'static str> {
        match self.look(who, path) {
            (text, Some(known)) if known != text => Err("stale"),
            (Some(_), None) => Err("not_read"),
            (text, _) => Ok(text),
        }
    }

    fn change(&mut self, who: usize, changes: &[(usize, Text)]) -> &'static str {
        for (path, text) in changes {
            let known = self.guard(who, *path).is_ok().then(|| text.clone());
            let session = &mut self.sessions[who];
            if let Some(holds) = &mut session.holds {
                let held = holds.entry(*path).or_insert((self.disk[*path].clone(), None, None));
                (held.1, held.2) = (text.clone(), known.or(held.2.take()));
            } else {
                self.disk[*path] = text.clone();
                session.knows.extend(known.map(|known| (*path, known)));
            }
        }
        let is_held = self.sessions[who].holds.is_some();
        self.revisions += usize::from(!is_held);
        if is_held { "held" } else { "ok" }
    }

    fn expect(&mut self, act: Act, who: usize, path: usize, word: &str) -> Result<&'static str, &'static str> {
        let existing = self.guard(who, path).and_then(|text| text.ok_or("not_found"));
        let is_taken = matches!(act, Act::Move(to) if self.look(who, to).0.is_some());
        let (text, session) = (self.look(who, path).0, &mut self.sessions[who]);
        Ok(match act {
            Act::Read => {
                match session.holds.as_mut().and_then(|holds| holds.get_mut(&path)) {
                    Some(held) => held.2 = Some(text.clone()),
                    None => drop(session.knows.insert(path, text.clone())),
                }
                text.map_or("not_found", |_| "ok")
            }
            Act::Edit if !existing.clone()?.contains("top") => "no_match",
            Act::Edit => self.change(who, &[(path, Some(existing?.replace("top", &format!("top {word}"))))]),
            Act::Write => self.guard(who, path).map(|_| self.change(who, &[(path, Some(format!("top {word}\n")))]))?,
            Act::Append => {
                let start = text.map_or_else(|| self.guard(who, path).map(|_| String::new()), Ok)?;
                self.change(who, &[(path, Some(format!("{start}{word}\n")))])
            }
            Act::Remove => existing.map(|_| self.change(who, &[(path, None)]))?,
            Act::Move(to) if to == path => existing.map(|_| "unchanged")?,
            Act::Move(_) if existing.is_ok() && is_taken => "exists",
            Act::Move(to) => {
                let text = existing?;
                self.guard(who, to).map(|_| self.change(who, &[(path, None), (to, Some(text))]))?
            }
            Act::Begin if session.holds.is_some() => "tx_open",
            Act::Begin => {
                session.holds = Some(BTreeMap::new());
                "ok"
            }
            Act::Abort => session.holds.take().map_or("bad_request", |_| "ok"),
            Act::Commit => {
                let holds = session.holds.clone().ok_or("bad_request")?;
                let changed: Vec<_> = holds.iter().filter(|(_, (before, after, _))| before != after).collect();
                if changed.iter().any(|(path, (before, ..))| self.disk[**path] != *before) {
                    return Err("stale");
                }
                changed.iter().for_each(|(path, (_, after, _))| self.disk[**path].clone_from(after));
                session.knows.extend(holds.iter().filter_map(|(path, (.., known))| Some((*path, known.clone()?))));
                session.holds = None;
                self.revisions += usize::from(!changed.is_empty());
                if changed.is_empty() { "unchanged" } else { "ok" }
            }
            Act::OutsideWrite | Act::OutsideRemove => unreachable!("the gate is not asked"),
        })
    }
}

fn play(steps: Vec<(Act, usize, usize)>) {
    let (p, mut model) = (Project::unread(&[]), Model::default());
    for (number, (act, who, path)) in steps.into_iter().enumerate() {
        let (word, name) = (format!("w{number}"), PATHS[path]);
        let (top, line, whole) = (format!("top {word}"), format!("{word}\n"), format!("top {word}\n"));
        let args = match act {
            Act::OutsideWrite => {
                p.put(name, model.disk[path].insert(whole));
                continue;
            }
            Act::OutsideRemove => {
                model.disk[path].take().inspect(|_| p.remove(name));
                continue;
            }
            Act::Read => vec!["read", name],
            Act::Edit => vec!["edit", name, "--old", "top", "--new", &top],
            Act::Write => vec!["write", name, "--text", &whole],
            Act::Append => vec!["append", name, "--text", &line],
            Act::Remove => vec!["rm", name],
            Act::Move(to) => vec!["mv", name, PATHS[to]],
            Act::Begin => vec!["tx", "begin"],
            Act::Commit => vec!["tx", "commit"],
            Act::Abort => vec!["tx", "abort"],
        };
        let expected = model.expect(act, who, path, &word).unwrap_or_else(|code| code);
        assert_eq!(p.json(&[&args[..], &[SESSIONS[who]]].concat()).code(), expected, "step {number}: {args:?}");
        let on_disk: BTreeMap<_, _> =
            p.tree().into_iter().map(|(name, (bytes, _))| (name, String::from_utf8(bytes).unwrap())).collect();
        let modelled =
            PATHS.iter().zip(&model.disk).filter_map(|(name, text)| Some((name.to_string(), text.clone()?))).collect();
        assert_eq!(on_disk, modelled, "step {number}: {args:?}");
    }
    assert_eq!(p.revisions("edit").len(), model.revisions);
    p.history(&["fsck", "--strict"]);
}

#[test]
fn random_commands_end_as_the_model_says() {
    let act = prop_oneof![
        8 => Just(Act::Read),
        5 => Just(Act::Edit),
        4 => Just(Act::Write),
        2 => Just(Act::Append),
        2 => Just(Act::Remove),
        3 => (0..3usize).prop_map(Act::Move),
        1 => Just(Act::Begin),
        3 => Just(Act::Commit),
        1 => Just(Act::Abort),
        1 => Just(Act::OutsideWrite),
        1 => Just(Act::OutsideRemove),
    ];
    let config = Config {
        cases: 8,
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    };
    let run = |steps| {
        play(steps);
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec((act, 0..3usize, 0..3usize), 100), run).unwrap();
}
