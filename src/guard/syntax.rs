//! A JSON, TOML or YAML file that parsed before a change and would not after it.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde::de::IgnoredAny;

use super::Finding;
use crate::outcome::Code;
use crate::text::line_at;

struct Fault {
    line: usize,
    why: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TrailingCommas {
    Refused,
    Accepted,
}

/// A new file has no `before`, so nothing parsed, and it passes.
pub(crate) fn syntax(name: &str, before: Option<&str>, after: &str) -> Option<Finding> {
    let before = before?;
    let lower = name.to_ascii_lowercase();
    let broken_by = |parse: &dyn Fn(&str) -> Result<(), Fault>| parse(after).err().filter(|_| parse(before).is_ok());
    let (format, fault) = match lower.rsplit_once('.')?.1 {
        "json" => {
            // A file that already has trailing commas is for a reader that takes them.
            let lenient = || broken_by(&|text| json(text, TrailingCommas::Accepted));
            let strict = || broken_by(&|text| json(text, TrailingCommas::Refused));
            let takes_them = takes_trailing_commas(&lower);
            ("JSON", if takes_them { lenient() } else { strict().or_else(lenient) }?)
        }
        "toml" => ("TOML", broken_by(&toml)?),
        "yaml" | "yml" => ("YAML", broken_by(&yaml)?),
        _ => return None,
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
    file.starts_with("tsconfig") || file.starts_with("jsconfig") || path.split('/').any(|part| part == ".vscode")
}

/// serde_json skips a value without recursion or allocation, so it does the parsing, once comments are blanked out.
fn json(text: &str, commas: TrailingCommas) -> Result<(), Fault> {
    if serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return Ok(());
    }
    serde_json::from_slice(&without_extensions(text, commas)).map(|IgnoredAny| ()).map_err(|error| {
        let why = error.to_string();
        Fault { line: error.line().max(1), why: why.rsplit_once(" at line ").map_or(&*why, |(why, _)| why).to_owned() }
    })
}

/// Stops at the first thing that is no token, and leaves that for the parser to name.
fn without_extensions(text: &str, commas: TrailingCommas) -> Vec<u8> {
    let mut plain = text.as_bytes().to_vec();
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut after_value, mut comma) = (false, None);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        let blank = match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => Some(span),
            _ => {
                let closes = matches!(token, Token::CloseBrace | Token::CloseBracket);
                let trailing = comma.take().filter(|_| closes && commas == TrailingCommas::Accepted);
                comma = (after_value && matches!(token, Token::Comma)).then_some(span);
                after_value = !matches!(token, Token::Comma | Token::OpenBrace | Token::OpenBracket);
                trailing
            }
        };
        let bytes = blank.and_then(|span| plain.get_mut(span)).unwrap_or_default();
        bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    plain
}

fn toml(text: &str) -> Result<(), Fault> {
    toml::de::DeTable::parse(text).map(drop).map_err(|error| Fault {
        line: line_at(text.as_bytes(), error.span().map_or(0, |span| span.start)),
        why: error.message().trim().to_owned(),
    })
}

/// Reads events only: building the document would expand aliases, of which a few can stand for gigabytes.
fn yaml(text: &str) -> Result<(), Fault> {
    match saphyr_parser::Parser::new_from_str(text).find_map(Result::err) {
        Some(error) => Err(Fault { line: error.marker().line().max(1), why: error.info().to_owned() }),
        None => Ok(()),
    }
}
