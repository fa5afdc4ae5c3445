//! What a revision says about itself, and its form as a commit message with trailers. No I/O.
//!
//! The trailers are the last paragraph. The caller's message stands above them with its body indented, and values
//! are quoted as JSON unless they are plain, so no text of a user's can pass for a trailer.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Write};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use crate::base::stored::stored;
use crate::base::words::{count, json_line, one_line, printable};
use crate::base::{Guard, Notice, ProjectPath, Revision, State, VerifierReport, is_under, root_of};
use crate::content::change::Change;
use crate::repo::git::Head;

const BODY_INDENT: &str = "  ";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Bytes that the gate found, and did not write. Also stands for kinds that later releases add.
    #[default]
    Observed,
    Edit,
    /// What a command did in the project itself. It was recorded afterwards, and passed nothing.
    Shell,
    Undo,
    Restore,
    Sweep,
    /// The person has said that these lines are theirs. It changed no file.
    Mine,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub kind: Kind,
    pub message: String,
    /// Seconds since 1970.
    pub time: i64,
    /// By the disk's clock, when the last of its observed files was made, or else the first of its new ones.
    /// That tells an original from its copy.
    pub made_ms: Option<i64>,
    pub parent: Option<Revision>,
    pub session: Option<String>,
    pub turn: Option<Turn>,
    pub command: Option<String>,
    /// Other sessions whose commands ran at the same time, and may have made these changes.
    pub overlapped: Vec<String>,
    /// Nothing shows that its command made these changes, and not a person meanwhile.
    pub is_doubtful: bool,
    /// The person has given these uncertain lines to the session.
    pub is_kept: bool,
    /// The session's revision before this one, so that `undo` skips everybody else's.
    pub previous: Option<Revision>,
    pub undoes: Vec<Revision>,
    /// The ids of the hunks that it rejects, and of the revisions that it undoes only in part.
    pub takes_out: Vec<String>,
    /// Sessions whose work it takes back, each with a file.
    pub taken_from: Vec<(String, ProjectPath)>,
    pub project: Head,
    pub trace_id: Option<String>,
    pub call_id: Option<String>,
    pub keys: Vec<Key>,
    pub files: Vec<FileChange>,
    /// Those of removed files, where they were not ordinary.
    pub attributes: Vec<(ProjectPath, crate::base::disk::Attributes)>,
    /// From where to where.
    pub moves: Vec<(ProjectPath, ProjectPath)>,
    /// Directories that the change created.
    pub directories: BTreeSet<ProjectPath>,
    /// Guards that would have refused, and were lifted.
    pub lifted: Vec<(Guard, ProjectPath)>,
    pub verifiers: Vec<VerifierReport>,
    /// The names of verifiers that were left for when the work is complete.
    pub deferred: Vec<String>,
    pub warnings: Vec<Notice>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileChange {
    pub path: ProjectPath,
    pub before: Option<State>,
    pub after: Option<State>,
}

/// A session's work for one prompt. Its subagents' work is part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub id: String,
    pub session: String,
    pub label: Option<String>,
    /// When it began, in seconds since 1970.
    pub time: i64,
    /// The newest revision then.
    pub after: Revision,
}

stored!(Turn, "turn 1");

/// An idempotency key, with a digest of the request that it was given for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub name: String,
    pub request: String,
}

impl From<&Change> for FileChange {
    fn from(change: &Change) -> FileChange {
        let (before, after) = change.states();
        FileChange { path: change.path.clone(), before, after }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Observed => "observed",
            Kind::Edit => "edit",
            Kind::Shell => "shell",
            Kind::Undo => "undo",
            Kind::Restore => "restore",
            Kind::Sweep => "sweep",
            Kind::Mine => "mine",
        }
    }
}

impl Record {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn is_by_a_session(&self) -> bool {
        !matches!(self.kind, Kind::Observed | Kind::Mine)
    }

    /// Whether it only gives lines another owner: the person, or the session whose uncertain work they were.
    pub fn is_claim(&self) -> bool {
        self.kind == Kind::Mine || self.is_kept
    }

    /// When a session made `file`, if it is new.
    pub fn created_ms(&self, file: &FileChange) -> Option<i64> {
        self.made_ms.filter(|_| self.is_by_a_session() && file.before.is_none())
    }

    /// Those that it created.
    pub fn directories_above(&self, path: &ProjectPath) -> Vec<ProjectPath> {
        path.ancestors().chain([path.clone()]).filter(|directory| self.directories.contains(directory)).collect()
    }

    pub fn lifted_by_path(&self) -> HashMap<&ProjectPath, Vec<Guard>> {
        let mut lifted = HashMap::<_, Vec<_>>::new();
        self.lifted.iter().for_each(|(guard, path)| lifted.entry(path).or_default().push(*guard));
        lifted
    }

    /// Whether every command that may have made the changes was one of `session`'s, or of its subagents'.
    pub fn is_surely_of(&self, session: &str) -> bool {
        !self.is_doubtful && self.overlapped.iter().all(|other| is_under(other, session))
    }

    /// Whether it may not be the work of its session, nor of that one's parent or siblings.
    pub fn is_uncertain(&self) -> bool {
        !self.is_surely_of(root_of(self.session.as_deref().unwrap_or_default()))
    }

    pub(super) fn to_message(&self) -> String {
        let mut lines = self.message.trim().lines();
        let mut text = one_line(lines.next().unwrap_or_default().trim_end()) + "\n";
        for (number, line) in lines.skip_while(|line| line.trim().is_empty()).enumerate() {
            let indent = if line.is_empty() { "" } else { BODY_INDENT };
            let _ = writeln!(text, "{}{indent}{}", if number == 0 { "\n" } else { "" }, printable(line));
        }
        text.push('\n');
        let mut trailer = |name: &str, value: &dyn fmt::Display| {
            let _ = writeln!(text, "Editgate-{name}: {value}");
        };
        trailer("Kind", &self.kind.name());
        let texts = [
            ("Session", &self.session),
            ("Branch", &self.project.branch),
            ("Trace", &self.trace_id),
            ("Call", &self.call_id),
            ("Command", &self.command),
        ];
        for (name, value) in texts {
            value.iter().for_each(|value| trailer(name, &quoted(value)));
        }
        self.turn.iter().for_each(|turn| trailer("Turn", &json(turn)));
        self.overlapped.iter().for_each(|session| trailer("Overlapped", &quoted(session)));
        self.is_doubtful.then(|| trailer("Doubtful", &true));
        self.is_kept.then(|| trailer("Kept", &true));
        self.project.commit.iter().for_each(|commit| trailer("Head", commit));
        self.made_ms.iter().for_each(|time| trailer("Made", time));
        self.previous.iter().for_each(|revision| trailer("Previous", revision));
        self.undoes.iter().for_each(|revision| trailer("Undoes", revision));
        self.takes_out.iter().for_each(|id| trailer("Takes-Out", id));
        self.taken_from.iter().for_each(|taken| trailer("Takes", &json(taken)));
        self.keys.iter().for_each(|key| trailer("Key", &format_args!("{} {}", key.request, quoted(&key.name))));
        for file in &self.files {
            trailer(
                "File",
                &format_args!("{} {} {}", state_text(file.before), state_text(file.after), quoted(file.path.as_str())),
            );
        }
        self.attributes.iter().for_each(|attributes| trailer("Attributes", &json(attributes)));
        self.moves.iter().for_each(|names| trailer("Move", &json(names)));
        self.directories.iter().for_each(|path| trailer("Directory", &quoted(path.as_str())));
        self.lifted.iter().for_each(|(code, path)| trailer("Allow", &format_args!("{code} {}", quoted(path.as_str()))));
        self.verifiers.iter().for_each(|report| trailer("Verifier", &json(report)));
        self.deferred.iter().for_each(|name| trailer("Deferred", &quoted(name)));
        self.warnings.iter().for_each(|warning| trailer("Warning", &json(warning)));
        text
    }

    /// `None` if a trailer that this release knows is malformed. Others are skipped.
    pub(super) fn from_message(text: &str) -> Option<Record> {
        let (message, trailers) = text.rsplit_once("\n\n").unwrap_or((text.trim_end(), ""));
        let lines: Vec<_> = message.split('\n').map(|line| line.strip_prefix(BODY_INDENT).unwrap_or(line)).collect();
        let mut record = Record { message: lines.join("\n"), ..Record::default() };
        let path = |value: &str| ProjectPath::new(&unquoted(value)?);
        let revision = |value: &str| Revision::try_from(value.to_owned()).ok();
        for (name, value) in trailers.lines().filter_map(|line| line.strip_prefix("Editgate-")?.split_once(": ")) {
            match name {
                "Kind" => {
                    let kinds = [Kind::Edit, Kind::Shell, Kind::Undo, Kind::Restore, Kind::Sweep, Kind::Mine];
                    record.kind = kinds.into_iter().find(|kind| kind.name() == value).unwrap_or_default();
                }
                "Session" => record.session = Some(unquoted(value)?),
                "Branch" => record.project.branch = Some(unquoted(value)?),
                "Trace" => record.trace_id = Some(unquoted(value)?),
                "Call" => record.call_id = Some(unquoted(value)?),
                "Command" => record.command = Some(unquoted(value)?),
                "Turn" => record.turn = Some(serde_json::from_str(value).ok()?),
                "Overlapped" => record.overlapped.push(unquoted(value)?),
                "Doubtful" => record.is_doubtful = true,
                "Kept" => record.is_kept = true,
                "Head" => record.project.commit = Some(revision(value)?.0),
                "Made" => record.made_ms = value.parse().ok(),
                "Previous" => record.previous = Some(revision(value)?),
                "Undoes" => record.undoes.push(revision(value)?),
                "Takes-Out" => record.takes_out.push(value.into()),
                "Takes" => record.taken_from.extend(serde_json::from_str(value).ok()),
                "Key" => {
                    let (request, name) = value.split_once(' ')?;
                    record.keys.push(Key { name: unquoted(name)?, request: request.to_owned() });
                }
                "File" => {
                    let mut words = value.splitn(3, ' ');
                    let (before, after) = (parse_state(words.next()?)?, parse_state(words.next()?)?);
                    record.files.push(FileChange { path: path(words.next()?)?, before, after });
                }
                "Attributes" => record.attributes.extend(serde_json::from_str(value).ok()),
                "Move" => record.moves.push(serde_json::from_str(value).ok()?),
                "Directory" => record.directories.extend([path(value)?]),
                "Allow" => {
                    let (code, name) = value.split_once(' ')?;
                    record.lifted.extend(Guard::from_name(code).zip(path(name)));
                }
                "Verifier" => record.verifiers.extend(serde_json::from_str(value).ok()),
                "Deferred" => record.deferred.extend(unquoted(value)),
                "Warning" => record.warnings.extend(serde_json::from_str(value).ok()),
                _ => {}
            }
        }
        Some(record)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Tense {
    Present,
    Past,
}

/// `edit a.rs`, `moved a to b`, `change 3 files`.
pub(crate) fn summary(files: &[FileChange], tense: Tense) -> String {
    let verb = |present, past| if matches!(tense, Tense::Past) { past } else { present };
    match files {
        [file] if file.before.is_none() => format!("{} {}", verb("create", "created"), file.path),
        [file] if file.after.is_none() => format!("{} {}", verb("remove", "removed"), file.path),
        [file] => format!("{} {}", verb("edit", "edited"), file.path),
        [from, to] | [to, from] if from.after.is_none() && to.before.is_none() && from.before == to.after => {
            format!("{} {} to {}", verb("move", "moved"), from.path, to.path)
        }
        _ if files.iter().all(|file| file.after.is_none()) => {
            format!("{} {}", verb("remove", "removed"), count(files.len(), "file"))
        }
        _ => format!("{} {}", verb("change", "changed"), count(files.len(), "file")),
    }
}

/// A commit with the history's fixed identity.
pub(super) fn commit(tree: ObjectId, parent: Option<Revision>, message: String, time: i64) -> gix::objs::Commit {
    let identity = gix::actor::Signature {
        name: "editgate".into(),
        email: "editgate@localhost".into(),
        time: gix::date::Time::new(time, 0),
    };
    gix::objs::Commit {
        tree,
        parents: parent.iter().map(|parent| parent.0).collect(),
        author: identity.clone(),
        committer: identity,
        encoding: None,
        message: message.into(),
        extra_headers: Vec::new(),
    }
}

/// A trailer's value: the text itself, or a JSON string if it has control characters, quotes or outer spaces.
pub(crate) fn quoted(text: &str) -> Cow<'_, str> {
    let plain = !text.is_empty()
        && text.trim() == text
        && !text.contains(['"', '\n', '\t', '\u{2028}', '\u{2029}'])
        && printable(text) == text;
    if plain { text.into() } else { json(&text).into() }
}

pub(crate) fn unquoted(value: &str) -> Option<String> {
    if value.starts_with('"') { serde_json::from_str(value).ok() } else { Some(value.to_owned()) }
}

fn json(value: &impl Serialize) -> String {
    json_line(&serde_json::to_value(value).unwrap_or_default()).trim_end().to_owned()
}

fn state_text(state: Option<State>) -> String {
    state.map_or("none".to_owned(), |state| format!("{}:{}", state.mode, state.version))
}

fn parse_state(text: &str) -> Option<Option<State>> {
    let Some((mode, version)) = text.split_once(':') else { return (text == "none").then_some(None) };
    Some(Some(State { mode: mode.to_owned().try_into().ok()?, version: version.to_owned().try_into().ok()? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_of_a_users_can_pass_for_a_trailer() {
        let forged = "x\n\nEditgate-Session: forged\r\nEditgate-Kind: undo\n\n";
        let path = ProjectPath::new(" a\n\nEditgate-Kind: undo\"").unwrap();
        let record = Record {
            kind: Kind::Edit,
            message: forged.into(),
            session: Some(forged.into()),
            command: Some(forged.into()),
            keys: vec![Key { name: forged.into(), request: "00".into() }],
            files: vec![FileChange { path, before: None, after: None }],
            ..Record::default()
        };
        let text = record.to_message();
        assert_eq!(text.lines().filter(|line| line.starts_with("Editgate-")).count(), 5, "{text}");
        let parsed = Record::from_message(&text).unwrap();
        assert_eq!(
            (parsed.kind, parsed.session, parsed.keys, parsed.files),
            (Kind::Edit, record.session, record.keys, record.files)
        );
        assert_eq!(parsed.message, "x\n\nEditgate-Session: forged\nEditgate-Kind: undo");
    }
}
