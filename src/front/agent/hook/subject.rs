//! What a host's file tool is about to read or change.

use std::path::Path;

use serde_json::{Value, json};

use super::event::{Event, Moment};
use crate::base::Code;
use crate::content::request::{Operation, ReadRequest};
use crate::content::text::Document;
use crate::front::agent::dialect;
use crate::front::agent::fields::Fields;
use crate::front::agent::operation::Request;
use crate::record::hooks::habits;
use crate::record::host::Host;
use crate::repo::project::{Access, LastLink, Project, from_home};

/// Other hosts' names for the fields of Claude Code's tools.
const FIELD_NAMES: [(&str, &str); 10] = [
    ("path", "file_path"),
    ("filePath", "file_path"),
    ("old_str", "old_string"),
    ("oldString", "old_string"),
    ("new_str", "new_string"),
    ("newString", "new_string"),
    ("replaceAll", "replace_all"),
    ("file_text", "content"),
    ("patchText", "patch"),
    ("view_range", "lines"),
];

#[derive(Default)]
pub(super) struct Subject {
    pub read: Option<ReadRequest>,
    pub operations: Vec<Operation>,
    /// Files of a tool whose result cannot be worked out.
    pub opaque: Vec<String>,
}

impl Subject {
    /// Also says whether that is all of the call. If not, it has only the file that the call names, if any.
    ///
    /// Fields that the gate does not know are the host's business, and so are options: a model must not lift a guard
    /// through a field that its host would ignore. Paths are made absolute.
    pub fn of(event: &Event, moment: Moment, directory: &Path) -> (Subject, bool) {
        let (mut subject, mut directory, mut is_understood) = (Subject::default(), directory.to_owned(), true);
        let input = match (event.patch_in_command(), &event.input) {
            (Some((within, patch)), _) => {
                directory.push(within);
                json!({"patch": patch})
            }
            (None, Value::String(patch)) => json!({"patch": patch}),
            (None, input) => with_usual_names(input),
        };
        let file = input["file_path"].as_str().map(str::to_owned);
        if let Some(notebook) = input["notebook_path"].as_str() {
            subject.opaque.push(notebook.to_owned());
        } else {
            let tool = usual_tool(&input, moment);
            match Fields::of(tool, input).and_then(|mut fields| dialect::parse(tool, &mut fields)) {
                Ok(Request::Read(read)) => {
                    subject.read = Some(ReadRequest { max_bytes: event.host.conventions().read_bytes, ..read })
                }
                Ok(Request::Change(change)) => subject.operations = change.operations,
                _ => (subject.opaque, is_understood) = (Vec::from_iter(file), false),
            }
        }
        for operation in &mut subject.operations {
            if let Operation::Patch(patch) = operation {
                patch.place_as_codex_does();
            }
        }
        for path in subject.paths_mut() {
            let is_gemini = event.host == Host::Gemini;
            let full = match from_home(&directory, path) {
                Ok(at_home) if event.host == Host::Claude && path.starts_with('~') => directory.join(at_home),
                _ if is_gemini => habits::as_gemini_resolves(&directory, path),
                _ => directory.join(&path),
            };
            *path = full.to_string_lossy().into_owned();
        }
        // Gemini CLI may have searched for the name.
        let written = event.rest["tool_response"]["returnDisplay"]["filePath"].as_str();
        subject.opaque.extend(written.filter(|_| moment == Moment::AfterEdit).map(str::to_owned));
        (subject, is_understood)
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let read = self.read.iter_mut().flat_map(|read| &mut read.paths);
        self.operations.iter_mut().flat_map(Operation::paths_mut).chain(read).chain(&mut self.opaque)
    }

    pub fn take_within(&mut self, project: &Project) -> Subject {
        let is_within = |path: &str| {
            !project
                .resolve(path, LastLink::Follow, Access::Read)
                .is_err_and(|error| error.code() == Code::OutsideProject)
        };
        let mut operations = Vec::new();
        for operation in std::mem::take(&mut self.operations) {
            match operation {
                Operation::Patch(patch) => {
                    let (within, outside) = patch.partition(is_within);
                    operations.extend(within.map(Operation::Patch));
                    self.operations.extend(outside.map(Operation::Patch));
                }
                other if is_within(other.path()) => operations.push(other),
                other => self.operations.push(other),
            }
        }
        Subject {
            read: self.read.take_if(|read| read.paths.iter().all(|path| is_within(path))),
            operations,
            opaque: self.opaque.extract_if(.., |path| is_within(path)).collect(),
        }
    }

    /// Makes a single edit what Claude Code will make of it.
    pub fn edit_as_claude_does(&mut self, project: &Project) {
        let [Operation::Edit { path, old, new, .. }] = &mut self.operations[..] else { return };
        let file = project.resolve(path, LastLink::Follow, Access::Read).and_then(|path| project.load(&path));
        if let Ok(Some(file)) = file
            && let Ok(document) = Document::decode(path, &file.bytes, None)
        {
            (*old, *new) = habits::as_claude_edits(document.text(), old, new);
        }
    }
}

fn with_usual_names(input: &Value) -> Value {
    let usual =
        |name: &str| FIELD_NAMES.iter().find(|(own, _)| *own == name).map_or(name, |(_, usual)| usual).to_owned();
    input.as_object().into_iter().flatten().map(|(name, value)| (usual(name), value.clone())).collect()
}

/// The fields tell, since hosts give one name to different tools.
fn usual_tool(input: &Value, moment: Moment) -> &'static str {
    let tools = [("edits", "MultiEdit"), ("old_string", "replace"), ("content", "Write")];
    match tools.into_iter().find(|(field, _)| !input[field].is_null()) {
        _ if moment == Moment::AfterRead => "Read",
        Some((_, tool)) => tool,
        None => "apply_patch",
    }
}
