//! What `apply` takes: a patch in any format, or JSON operations, as one change.

use serde_json::{Deserializer, Value};

use super::call::Call;
use super::operation::Request;
use super::options;
use crate::base::{Code, Error, Note, Result};
use crate::content::patch::{self, Format};
use crate::content::request::{ChangeOptions, ChangeRequest, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum BatchFormat {
    Json,
    Unified,
    Codex,
    SearchReplace,
}

pub(crate) fn parse(bytes: &[u8], format: Option<BatchFormat>, options: ChangeOptions) -> Result<ChangeRequest> {
    let text = patch::as_written(bytes)?;
    // No line of JSON can pass for a patch's marker, but a patch may well hold lines of JSON.
    let format = match format {
        None => Format::detect(&text),
        Some(BatchFormat::Json) => None,
        Some(BatchFormat::Unified) => Some(Format::Unified),
        Some(BatchFormat::Codex) => Some(Format::Codex),
        Some(BatchFormat::SearchReplace) => Some(Format::SearchReplace),
    };
    match format {
        Some(format) => {
            Ok(ChangeRequest { operations: format.parse(&text)?.into_iter().map(Operation::Patch).collect(), options })
        }
        None => combine(json_operations(&text)?, options),
    }
}

pub(super) fn combine(parts: Vec<Value>, options: ChangeOptions) -> Result<ChangeRequest> {
    if parts.is_empty() {
        return Err(Error::bad_request("the list of operations is empty", "Give at least one operation."));
    }
    let mut whole = ChangeRequest { operations: Vec::new(), options };
    for (index, part) in parts.into_iter().enumerate() {
        add(&mut whole, part).map_err(|error| error.noting(Note::ListItem(index)))?;
    }
    Ok(whole)
}

fn add(whole: &mut ChangeRequest, part: Value) -> Result<()> {
    let Call { session: None, request: Request::Change(mut part), .. } = Call::parse(part)? else {
        return Err(Error::bad_request(
            "a list of operations holds only changes, all of one session",
            "Keep edit, write, insert, append, rm, mv and apply in it, without \"session\"; send the rest apart.",
        ));
    };
    if let Some(first) = part.operations.first() {
        for expectation in &mut part.options.expect {
            expectation.path.get_or_insert_with(|| first.path().to_owned());
        }
    }
    // A guard is lifted only where the operation that asks for it acts.
    for guard in std::mem::take(&mut part.options.allow) {
        let paths = part.operations.iter_mut().flat_map(Operation::paths_mut);
        part.options.allow_for.extend(paths.map(|path| (path.clone(), guard)));
    }
    whole.operations.append(&mut part.operations);
    options::merge(&mut whole.options, part.options)
}

/// Arrays and objects that start a line, with prose or fences between them.
fn json_operations(text: &[u8]) -> Result<Vec<Value>> {
    super::json::check_size(text)?;
    let mut operations = Vec::new();
    let mut found = false;
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let malformed = |lines_in: usize, why: &str| {
            let line = memchr::memchr_iter(b'\n', &text[..text.len() - rest.len()]).count() + lines_in;
            let next_action = "Send all operations again, as a JSON array or one JSON object a line.";
            Error::usage(Code::BadPatch, format!("patch line {line}: {why}"), next_action)
                .amend_usage(|usage| usage.line = Some(line))
        };
        let length = if opens_json(rest) {
            let mut values = Deserializer::from_slice(rest).into_iter();
            match values.next().transpose() {
                Ok(Some(Value::Array(items))) => operations.extend(items),
                Ok(single) => operations.extend(single),
                Err(cause) if cause.is_eof() => {
                    return Err(malformed(
                        rest.trim_ascii_end().split(|byte| *byte == b'\n').count(),
                        "the JSON is cut off",
                    ));
                }
                Err(cause) => {
                    let why = cause.to_string();
                    return Err(malformed(cause.line(), why.split(" at line ").next().unwrap_or_default()));
                }
            }
            found = true;
            values.byte_offset()
        } else {
            let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
            if memchr::memmem::find(line, b"\"op\":").is_some() {
                return Err(malformed(1, "this operation does not start a line with `{` or `[`"));
            }
            line.len()
        };
        rest = rest[length..].trim_ascii_start();
    }
    if found {
        return Ok(operations);
    }
    Err(Error::usage(
        Code::BadPatch,
        if text.trim_ascii().is_empty() { "the patch is empty" } else { "the input holds no patch" },
        "Send a unified diff with its `---` and `+++` lines in the first column, a `*** Begin Patch`, SEARCH/REPLACE \
         blocks, or JSON operations.",
    ))
}

/// Prose may start with a bracket too, as a Markdown link does.
fn opens_json(text: &[u8]) -> bool {
    match text {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'{' | b'[' | b']' | b'"')),
        _ => text.starts_with(b"{"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn appended(input: &[u8]) -> Result<Vec<String>> {
        let text = |operation| match operation {
            Operation::Append { text, .. } => text,
            other => panic!("{other:?}"),
        };
        Ok(parse(input, None, ChangeOptions::default())?.operations.into_iter().map(text).collect())
    }

    proptest! {
        #![proptest_config(crate::content::patch::seeded())]

        #[test]
        fn operations_come_out_as_they_went_in_and_a_cut_list_is_refused(
            texts in prop::collection::vec(r#"[é{}\[\]"\\,\n+-]{0,8}"#, 1..4),
            cut: prop::sample::Index,
        ) {
            let list: Vec<_> = texts.iter().map(|text| json!({"op": "append", "path": "f", "content": text})).collect();
            let (lines, array) = (list.iter().map(|one| format!("{one}\r\n")).collect(), format!("{:#}", json!(list)));
            for input in [lines, format!("See [this]:\n```json\n{array}\n```\nDone."), format!("\u{feff}{array}")] {
                prop_assert_eq!(&appended(input.as_bytes()).unwrap(), &texts);
            }
            let start = &array.as_bytes()[..cut.index(array.len())];
            prop_assert_eq!(appended(start).unwrap_err().code(), Code::BadPatch);
        }
    }
}
