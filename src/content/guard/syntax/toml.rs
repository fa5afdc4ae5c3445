//! TOML 1.1, and the inline tables of 1.0.

use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{Fault, Leniency};
use crate::content::text::line_at;

pub(super) fn parse(text: &str, leniency: Leniency) -> Result<(), Fault> {
    let fault = |offset, why: &str| Fault { line: line_at(text.as_bytes(), offset), why: why.to_owned() };
    let table = DeTable::parse(text)
        .map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message().trim()))?;
    // The parser leaves a number's digits to whoever reads it.
    let mut values: Vec<_> = table.get_ref().values().collect();
    while let Some(value) = values.pop() {
        match value.get_ref() {
            DeValue::Table(inner) => values.extend(inner.values()),
            DeValue::Array(items) => values.extend(items.iter()),
            DeValue::Integer(number) => {
                let digits = number.as_str().trim_start_matches(['+', '-']);
                if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(number.radix())) {
                    return Err(fault(value.span().start, "a number without its digits"));
                }
            }
            _ => {}
        }
    }
    match loose_inline_table(text).filter(|_| leniency == Leniency::Strict) {
        Some(offset) => Err(fault(offset, "Python's TOML 1.0 has no line break or final comma in `{...}`, as")),
        None => Ok(()),
    }
}

fn loose_inline_table(text: &str) -> Option<usize> {
    use TokenKind::*;
    let (mut open, mut last) = (Vec::new(), Newline);
    for token in Source::new(text).lex().filter(|token| token.kind() != Whitespace) {
        match token.kind() {
            Newline if open.last() == Some(&LeftCurlyBracket) => return Some(token.span().start()),
            RightCurlyBracket if last == Comma => return Some(token.span().start()),
            LeftCurlyBracket | LeftSquareBracket => open.push(token.kind()),
            RightCurlyBracket | RightSquareBracket => drop(open.pop()),
            _ => {}
        }
        last = token.kind();
    }
    None
}
