//! YAML, as the readers in common use take it.

use std::borrow::Cow;
use std::collections::HashSet;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::{Fault, Leniency};

const SMALL_YAML_BYTES: usize = 100_000;
/// Each repair costs another parse. A `[` that is never closed would ask for one on every line after it.
const MAX_REPARSED_BYTES: usize = 1 << 20;
const MAX_REPAIRS: usize = 256;
/// Further in than any key that a collection or a string could belong to.
const REPAIR_INDENT: usize = 80;

/// The specification wants the further lines of a `[...]`, a `{...}` or a quoted string indented past their key.
/// libyaml, which most readers are built on, does not, so such lines are indented here until nothing else is wrong.
pub(super) fn parse(text: &str, leniency: Leniency) -> Result<(), Fault> {
    let text = with_root_as_no_key(text);
    let Err(mut fault) = events(&text, leniency) else { return Ok(()) };
    let mut text = with_closers_indented(&text);
    for _ in 0..(MAX_REPARSED_BYTES / text.len().max(1)).clamp(2, MAX_REPAIRS) {
        let Err(next) = events(&text, leniency) else { return Ok(()) };
        fault = next;
        let at = fault.0;
        let lines = match fault.1.as_str() {
            "invalid indentation" | "invalid indentation in flow construct" => at.line()..at.line() + 1,
            "invalid indentation in quoted scalar" => at.line() + 1..at.line() + 1 + breaks_in_string(&text, at),
            _ => break,
        };
        if lines.is_empty() || lines.len() > MAX_REPARSED_BYTES / REPAIR_INDENT {
            break;
        }
        let indent = |number| if lines.contains(&number) { REPAIR_INDENT } else { 0 };
        text = (1..).zip(text.split_inclusive('\n')).map(|(number, line)| " ".repeat(indent(number)) + line).collect();
    }
    Err(Fault { line: fault.0.line().max(1), why: fault.1 })
}

/// Whether it has `{{ name }}` outside any string. As YAML that is a mapping with a mapping for its key, which nobody means.
pub(super) fn has_a_bare_tag(text: &str) -> bool {
    let mut was_a_start = false;
    text.contains("{{")
        && Parser::new_from_str(text).map_while(Result::ok).any(|(event, _)| {
            let is_a_start = matches!(event, Event::MappingStart(..));
            std::mem::replace(&mut was_a_start, is_a_start) && is_a_start
        })
}

/// How many line breaks the quoted string that starts at `start` has.
fn breaks_in_string(text: &str, start: Marker) -> usize {
    let from_its_line = text.split_inclusive('\n').skip(start.line().saturating_sub(1));
    let mut characters = from_its_line.flat_map(str::chars).skip(start.col()).peekable();
    let (quote, mut breaks) = (characters.next(), 0);
    while let Some(character) = characters.next() {
        match character {
            '\n' => breaks += 1,
            '\\' if quote == Some('"') => drop(characters.next_if(|escaped| *escaped != '\n')),
            '\'' if quote == Some('\'') && characters.next_if_eq(&'\'').is_some() => {}
            _ if Some(character) == quote => return breaks,
            _ => {}
        }
    }
    0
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

/// Prettier puts the `]` of every long list under its key, so those are mended in one pass.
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
fn events(text: &str, leniency: Leniency) -> Result<(), (Marker, String)> {
    // For each open collection: of a mapping, its keys so far and whether a key comes next.
    let mut open: Vec<Option<(HashSet<_>, bool)>> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| (*error.marker(), error.info().to_owned()))?;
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
                return Err((span.start, format!("duplicate key `{key}`")));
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
