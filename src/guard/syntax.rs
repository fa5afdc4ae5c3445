//! A JSON, TOML or YAML file that parsed before a change and would not after it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde::de::IgnoredAny;

use super::Finding;
use crate::outcome::Code;
use crate::text::line_at;

const SMALL_YAML_BYTES: usize = 100_000;

type Parse = fn(&str, Leniency) -> Result<(), Fault>;

struct Fault {
    line: usize,
    why: String,
}

/// Toward what some readers take and most refuse: trailing commas in JSON, and repeated keys in YAML.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leniency {
    Strict,
    Lenient,
}

/// A new file has no `before`, so nothing parsed, and it passes.
pub(crate) fn syntax(name: &str, before: Option<&str>, after: &str) -> Option<Finding> {
    let before = before?;
    let lower = name.to_ascii_lowercase();
    let (format, parse): (_, Parse) = match lower.rsplit_once('.')?.1 {
        "json" => ("JSON", json),
        "toml" => ("TOML", |text, _| toml(text)),
        "yaml" | "yml" => ("YAML", yaml),
        _ => return None,
    };
    let fault = parse(after, Leniency::Strict).err()?;
    // A file that needed leniency before is for a reader that has it.
    let fault = if !takes_trailing_commas(&lower) && parse(before, Leniency::Strict).is_ok() {
        fault
    } else {
        parse(after, Leniency::Lenient).err().filter(|_| parse(before, Leniency::Lenient).is_ok())?
    };
    Some(Finding {
        code: Code::Syntax,
        line: Some(fault.line),
        message: format!("{name} would no longer be valid {format}: {} at line {}", fault.why, fault.line),
        mend: format!("Mend the new text so that the whole file is valid {format}."),
    })
}

/// The files of TypeScript and VS Code, whose readers document it.
fn takes_trailing_commas(path: &str) -> bool {
    let file = path.rsplit('/').next().unwrap_or(path);
    let is_vscode = path.split('/').any(|part| part == ".vscode");
    file.ends_with(".json") && (is_vscode || file.starts_with("tsconfig") || file.starts_with("jsconfig"))
}

/// serde_json skips a value without recursion or allocation, so it does the parsing, once comments are blanked out.
fn json(text: &str, leniency: Leniency) -> Result<(), Fault> {
    if serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return Ok(());
    }
    let (plain, trailing_comma) = without_extensions(text);
    serde_json::from_slice(&plain).map(|IgnoredAny| ()).map_err(|error| {
        let why = error.to_string();
        Fault { line: error.line().max(1), why: why.rsplit_once(" at line ").map_or(&*why, |(why, _)| why).to_owned() }
    })?;
    match trailing_comma.filter(|_| leniency == Leniency::Strict) {
        Some(offset) => Err(Fault { line: line_at(&plain, offset), why: "trailing comma".into() }),
        None => Ok(()),
    }
}

/// `text` with comments and trailing commas blanked out, and the offset of the first such comma. It stops at the first
/// thing that is no token, and leaves that for the parser to name.
fn without_extensions(text: &str) -> (Vec<u8>, Option<usize>) {
    let mut plain = text.as_bytes().to_vec();
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut after_value, mut comma, mut first_trailing) = (false, None::<Range<usize>>, None);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        let blank = match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => Some(span),
            _ => {
                let closes = matches!(token, Token::CloseBrace | Token::CloseBracket);
                let trailing = comma.take().filter(|_| closes);
                first_trailing = first_trailing.or(trailing.as_ref().map(|comma| comma.start));
                comma = (after_value && matches!(token, Token::Comma)).then_some(span);
                after_value = !matches!(token, Token::Comma | Token::OpenBrace | Token::OpenBracket);
                trailing
            }
        };
        let bytes = blank.and_then(|span| plain.get_mut(span)).unwrap_or_default();
        bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    (plain, first_trailing)
}

fn toml(text: &str) -> Result<(), Fault> {
    toml::de::DeTable::parse(text).map(drop).map_err(|error| Fault {
        line: line_at(text.as_bytes(), error.span().map_or(0, |span| span.start)),
        why: error.message().trim().to_owned(),
    })
}

fn yaml(text: &str, leniency: Leniency) -> Result<(), Fault> {
    let text = with_root_as_no_key(text);
    yaml_events(&text, leniency).or_else(|_| yaml_events(&with_closers_indented(&text), leniency))
}

/// The scanner holds every token of a leading `[` or `{` until it knows that no `:` follows: up to 170 times the size of
/// JSON saved as YAML. After `---` no key can start. A small file stays as it is, since `[a, b]: c` is valid.
fn with_root_as_no_key(text: &str) -> Cow<'_, str> {
    if text.len() > SMALL_YAML_BYTES && text.starts_with(['[', '{']) {
        format!("--- {text}").into()
    } else {
        text.into()
    }
}

/// Prettier puts the `]` of a long list under its key. The specification wants it further in, but libyaml, which most
/// readers are built on, does not.
fn with_closers_indented(text: &str) -> String {
    let (mut indented, mut above) = (String::with_capacity(text.len()), 0);
    for line in text.split_inclusive('\n') {
        let rest = line.trim_start_matches(' ');
        let own = line.len() - rest.len();
        if rest.starts_with([']', '}']) {
            indented.push_str(if above > own { "  " } else { "" });
        }
        above = if rest.trim().is_empty() { above } else { own };
        indented.push_str(line);
    }
    indented
}

/// Reads events only: building the document would expand aliases, of which a few can stand for gigabytes.
fn yaml_events(text: &str, leniency: Leniency) -> Result<(), Fault> {
    // For each open collection: of a mapping, its keys so far and whether a key comes next.
    let mut open: Vec<Option<(HashSet<_>, bool)>> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| Fault { line: error.marker().line().max(1), why: error.info().to_owned() })?;
        let is_node =
            matches!(event, Event::Scalar(..) | Event::Alias(_) | Event::MappingStart(..) | Event::SequenceStart(..));
        if let Some(Some((keys, is_key))) = open.last_mut().filter(|_| is_node) {
            // `1` and `"1"` are different keys, and `<<` merges another mapping in, as often as it likes.
            if let Event::Scalar(key, style, _, None) = &event
                && *is_key
                && leniency == Leniency::Strict
                && key != "<<"
                && !keys.insert((key.clone(), *style == ScalarStyle::Plain))
            {
                return Err(Fault { line: span.start.line().max(1), why: format!("duplicate key `{key}`") });
            }
            *is_key = !*is_key;
        }
        match event {
            Event::MappingStart(..) => open.push(Some((HashSet::new(), true))),
            Event::SequenceStart(..) => open.push(None),
            Event::MappingEnd | Event::SequenceEnd => drop(open.pop()),
            _ => {}
        }
    }
    Ok(())
}
