//! A JSON, TOML or YAML file that parsed before a change and would not after it.

mod json;
mod toml;
mod yaml;

use super::{Finding, Guard, Texts};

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
    let lower = name.to_ascii_lowercase();
    let (format, parse): (_, Parse) = match lower.rsplit_once('.')?.1 {
        "json" => ("JSON", json::parse),
        "toml" => ("TOML", toml::parse),
        "yaml" | "yml" => ("YAML", yaml::parse),
        _ => return None,
    };
    let fault = parse(after, Leniency::Strict).err()?;
    // A file that needed leniency before is for a reader that has it.
    let fault = if !has_a_lenient_reader(&lower) && parse(before, Leniency::Strict).is_ok() {
        fault
    } else {
        parse(after, Leniency::Lenient).err().filter(|_| parse(before, Leniency::Lenient).is_ok())?
    };
    Some(Finding {
        guard: Guard::Syntax,
        line: Some(fault.line),
        message: format!("{name} would no longer be valid {format}: {} at line {}", fault.why, fault.line),
        mend: format!("Mend the new text so that the whole file is valid {format}."),
    })
}

/// TypeScript and VS Code document trailing commas. Of TOML, only Python's reader is known to be strict.
fn has_a_lenient_reader(path: &str) -> bool {
    let file = path.rsplit('/').next().unwrap_or(path);
    let is_vscode = path.split('/').any(|part| part == ".vscode");
    file.ends_with(".json") && (is_vscode || file.starts_with("tsconfig") || file.starts_with("jsconfig"))
        || file.ends_with(".toml") && file != "pyproject.toml"
}
