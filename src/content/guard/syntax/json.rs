//! JSON, with comments.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde::de::IgnoredAny;

use super::{Fault, Leniency};
use crate::content::text::line_at;

/// serde_json skips a value without recursion or allocation, so it does the parsing, once comments are blanked out.
pub(super) fn parse(text: &str, leniency: Leniency) -> Result<(), Fault> {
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

pub(super) fn parse_without_comments(text: &str, leniency: Leniency) -> Result<(), Fault> {
    match parse(text, leniency).map(|()| first_comment(text))? {
        Some(offset) => {
            Err(Fault { line: line_at(text.as_bytes(), offset), why: "its readers take no comment, as".into() })
        }
        None => Ok(()),
    }
}

pub(super) fn has_comments(text: &str) -> bool {
    first_comment(text).is_some()
}

fn first_comment(text: &str) -> Option<usize> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    while !matches!(scanner.scan().ok()??, Token::CommentLine(_) | Token::CommentBlock(_)) {}
    Some(scanner.token_start())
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
