//! A JSON, TOML or YAML file that parsed before a change and would not after it.

mod dialect;
mod json;
mod toml;
mod yaml;

use super::Texts;
use crate::base::{Finding, Guard};
use dialect::{Format, Name, filled_in, is_statement};

type Parse = fn(&str, Leniency) -> Result<(), Fault>;

struct Fault {
    line: usize,
    why: String,
}

/// Toward what some readers take and most refuse: trailing commas in JSON, repeated keys in YAML, and the inline tables
/// of TOML 1.1.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leniency {
    Strict,
    Lenient,
}

/// A new file has no `before`, so nothing parsed, and it passes.
pub(super) fn syntax(texts: &Texts<'_>) -> Option<Finding> {
    let (name, before, after) = (texts.name, &*texts.before.as_ref()?.text, texts.new_text());
    let file = Name::of(name);
    let (format, parse): (_, Parse) = match file.format()? {
        Format::Json if file.takes_comments() || json::has_comments(before) => ("JSON", json::parse),
        Format::Json => ("JSON", json::parse_without_comments),
        Format::Toml => ("TOML", toml::parse),
        Format::Yaml => ("YAML", yaml::parse),
    };
    let fault = parse(after, Leniency::Strict).err()?;
    // A file that needed leniency before is for a reader that has it.
    let fault = if !file.has_a_lenient_reader(|| json::has_comments(before)) && parse(before, Leniency::Strict).is_ok()
    {
        fault
    } else {
        parse(after, Leniency::Lenient).err().filter(|_| parse(before, Leniency::Lenient).is_ok())?
    };
    let has_statements = after.lines().any(is_statement);
    let was_a_template = file.format() == Some(Format::Yaml) && yaml::has_a_bare_tag(before);
    // One branch of a condition need not fit the other.
    let is_beyond_judging = was_a_template || has_statements && file.is_of_a_template();
    let has_tags = has_statements || file.is_of_a_template() && ["{{", "{%"].iter().any(|tag| after.contains(tag));
    if is_beyond_judging || has_tags && parse(&filled_in(after), Leniency::Lenient).is_ok() {
        return None;
    }
    Some(Finding {
        guard: Guard::Syntax,
        line: Some(fault.line),
        message: format!("{name} would no longer be valid {format}: {} at line {}", fault.why, fault.line),
        mend: format!("Fix the new text so that the whole file is valid {format}."),
    })
}
