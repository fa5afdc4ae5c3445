//! pre-commit: a local hook in `.pre-commit-config.yaml`. It is added as text, so all else there stays as written.

use saphyr_parser::{Event, Parser, Span};

const HOOK: &str = "\
- repo: local
  hooks:
    - id: editgate
      name: editgate check
      entry: editgate check
      language: system
      pass_filenames: false
      always_run: true
";

/// Only where the config has other stages in play, since pre-commit before 3.2 refuses these names.
const STAGES: &str = "      stages: [pre-commit, pre-merge-commit]";

pub(super) const FILE: &str = ".pre-commit-config.yaml";
pub(super) const AFTERWARDS: &str = "Stage the file, and run `pre-commit install` once in each clone.";

/// One that has been adjusted stays.
pub(super) fn remove(text: &str) -> String {
    let (mut lines, length) = (Vec::from_iter(text.split_inclusive('\n')), HOOK.lines().count());
    let is_hook = |window: &[&str]| window.iter().map(|line| line.trim()).eq(HOOK.lines().map(str::trim));
    let Some(start) = lines.windows(length).position(is_hook) else { return text.to_owned() };
    let end = start + length + usize::from(lines.get(start + length).is_some_and(|line| line.trim() == STAGES.trim()));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut rest = lines[end..].iter().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let next = rest.next().copied();
    if next.is_some_and(|next| indent(next) > indent(lines[start])) {
        return text.to_owned();
    }
    let is_last = !next.is_some_and(|next| next.trim_start().starts_with('-'));
    let key = start.checked_sub(1).filter(|at| is_last && lines[*at].starts_with("repos:"));
    let emptied = key.map(|at| lines[at].replacen("repos:", "repos: []", 1));
    lines.splice(key.unwrap_or(start)..end, emptied.as_deref());
    Some(lines.concat()).filter(|left| left.trim() != "repos: []").unwrap_or_default()
}

pub(super) fn add(text: &str) -> Result<String, String> {
    let events = parse(text)?;
    if has_hook(&events) {
        return Ok(text.to_owned());
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let ended = |line: &str| if line.ends_with('\n') { line.to_owned() } else { line.to_owned() + ending };
    let mut lines: Vec<_> = text.split_inclusive('\n').map(ended).collect();
    let (at, indent) = match line_of_repos(&events) {
        None => {
            lines.push(ended("repos:"));
            (lines.len(), 2)
        }
        Some(line) => {
            if let Some(key) = lines.get_mut(line - 1) {
                *key = key.replacen(" []", "", 1);
            }
            let first_item =
                lines.iter().skip(line).find(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
            (
                line.min(lines.len()),
                first_item.filter(|item| item.trim().starts_with('-')).and_then(|item| item.find('-')).unwrap_or(2),
            )
        }
    };
    let has_stages = events
        .iter()
        .any(|(event, _)| is_word(event, "default_stages") || is_word(event, "default_install_hook_types"));
    let hook = HOOK.lines().chain(has_stages.then_some(STAGES));
    lines.splice(at..at, hook.map(|line| format!("{:indent$}{line}{ending}", "")));
    let amended = lines.concat();
    match parse(&amended) {
        Ok(events) if has_hook(&events) && line_of_repos(&events).is_some() => Ok(amended),
        _ => Err("`repos` is not a list with one item under another, so the hook cannot be added to it".into()),
    }
}

fn parse(text: &str) -> Result<Vec<(Event<'_>, Span)>, String> {
    Parser::new_from_str(text).collect::<Result<_, _>>().map_err(|cause| cause.to_string())
}

fn is_word(event: &Event<'_>, word: &str) -> bool {
    matches!(event, Event::Scalar(text, ..) if text == word)
}

fn has_hook(events: &[(Event<'_>, Span)]) -> bool {
    events.windows(2).any(|pair| is_word(&pair[0].0, "id") && is_word(&pair[1].0, "editgate"))
}

/// The line of the top-level key, from 1.
fn line_of_repos(events: &[(Event<'_>, Span)]) -> Option<usize> {
    let mut depth = 0;
    events.iter().find_map(|(event, span)| {
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
        (depth == 1 && is_word(event, "repos")).then(|| span.start.line().max(1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hook_joins_the_list_at_its_indentation_and_only_once() {
        let indented = |spaces: usize| HOOK.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect::<String>();
        for (before, after) in [
            ("", format!("repos:\n{}", indented(2))),
            ("fail_fast: true", format!("fail_fast: true\nrepos:\n{}", indented(2))),
            ("default_stages: []", format!("default_stages: []\nrepos:\n{}  {STAGES}\n", indented(2))),
            ("a: 1\nrepos:\r\n", format!("a: 1\nrepos:\r\n{}", indented(2).replace('\n', "\r\n"))),
            ("repos: [] # none\nci: {}\n", format!("repos: # none\n{}ci: {{}}\n", indented(2))),
            ("# é\nrepos:\n# c\n-   repo: meta\n", format!("# é\nrepos:\n{HOOK}# c\n-   repo: meta\n")),
            (
                "repos:\r\n    - repo: meta\r\n",
                format!("repos:\n{}    - repo: meta\n", indented(4)).replace('\n', "\r\n"),
            ),
        ] {
            assert_eq!(add(before).unwrap(), after);
            assert_eq!(add(&after).unwrap(), after);
            assert!(!remove(&after).contains("editgate") && (!before.contains("meta") || remove(&after) == before));
        }
    }

    #[test]
    fn a_file_of_another_shape_is_refused() {
        for text in ["repos: [", "repos: [{repo: meta}]\n", "- repo: meta\n", "repos:\n  a: b\n"] {
            assert!(add(text).is_err(), "{text}");
        }
    }
}
