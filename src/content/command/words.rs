//! Expands a word as far as the text allows. The result is a string in which control characters mark what is not
//! literal, so that the marks survive variables, `cd` and `sh -c`.

use rable::{Node, NodeKind};

use super::walk::Walk;

/// Text that is known only when the command runs.
pub(super) const UNKNOWN: char = '\u{1}';
/// The same without quotes, so that it may be several words.
pub(super) const UNKNOWN_WORDS: char = '\u{2}';
/// Ends a pattern of which only some matches are meant.
pub(super) const SOME: char = '\u{3}';
/// `*`, `?` and `[` without quotes.
pub(super) const STAR: char = '\u{4}';
pub(super) const ANY: char = '\u{5}';
pub(super) const CLASS: char = '\u{6}';
/// These four never outlive the expansion of their word.
const BREAK: char = '\u{11}';
const OPEN: char = '\u{12}';
const COMMA: char = '\u{13}';
const CLOSE: char = '\u{14}';

pub(super) fn is_mark(c: char) -> bool {
    matches!(c, UNKNOWN..=CLASS | '\u{10}'..=CLOSE)
}

pub(super) fn is_literal(word: &str) -> bool {
    !word.contains(is_mark)
}

pub(super) fn is_unknown(word: &str) -> bool {
    word.contains([UNKNOWN, UNKNOWN_WORDS])
}

pub(super) fn unknown() -> String {
    UNKNOWN.into()
}

/// Gives a wildcard its meaning.
pub(super) fn wild(c: char) -> char {
    "*?[".find(c).map_or(c, |index| [STAR, ANY, CLASS][index])
}

pub(super) fn may_run_commands(source: &str) -> bool {
    let is_a_subshell = source.matches("$((").count() > source.matches("))").count();
    is_a_subshell || source.contains('`') || source.replace("$((", "").contains("$(")
}

impl Walk {
    /// The words that these become as arguments.
    pub fn words(&mut self, nodes: &[Node]) -> Vec<String> {
        let mut words = Vec::new();
        for node in nodes {
            let has_quotes = matches!(&node.kind, NodeKind::Word { value, .. } if value.contains(['"', '\'']));
            let mut pending = vec![self.expand(node, true)];
            while let Some(word) = pending.pop().filter(|word| self.spend(word.len())) {
                let Some(close) = word.find(CLOSE) else {
                    let word = word.replace(OPEN, "{").replace(COMMA, ",");
                    let word = if word.contains(']') { word } else { word.replace(CLASS, "[") };
                    let is_kept = |field: &&str| !field.is_empty() || (has_quotes && word.is_empty());
                    words.extend(word.split(BREAK).filter(is_kept).take_while(|_| self.spend(0)).map(String::from));
                    continue;
                };
                let open = word[..close].rfind(OPEN);
                let choices = open.map_or_else(|| vec!["}".into()], |open| choices(&word[open + 1..close]));
                let (before, after) = (&word[..open.unwrap_or(close)], &word[close + 1..]);
                let choices = choices.iter().rev().take_while(|_| self.spend(word.len()));
                pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
        }
        words
    }

    /// One word, as in an assignment. As an argument it also has wildcards, braces and breaks marked.
    pub fn expand(&mut self, node: &Node, is_argument: bool) -> String {
        let NodeKind::Word { value: source, parts, .. } = &node.kind else { return self.doubt() };
        let (mut word, mut quote) = (String::new(), None);
        for part in parts {
            let value = match &part.kind {
                NodeKind::WordLiteral { value: text } | NodeKind::BraceExpansion { content: text } => {
                    self.literal(text, &mut quote, is_argument, &mut word);
                    continue;
                }
                NodeKind::AnsiCQuote { decoded, .. } if is_literal(decoded) => {
                    word.push_str(decoded);
                    continue;
                }
                NodeKind::ParamExpansion { param, op, arg } => self.parameter(param, op.as_deref(), arg.as_deref()),
                NodeKind::CommandSubstitution { command, .. } => self.captured(command),
                NodeKind::ProcessSubstitution { command, .. } => {
                    self.captured(command);
                    "/dev/fd/63".into()
                }
                NodeKind::ArithmeticExpansion { .. } | NodeKind::ParamLength { .. } if !may_run_commands(source) => {
                    unknown()
                }
                _ => self.doubt(),
            };
            if !self.spend(value.len()) {
                return unknown();
            }
            let splits = is_argument && quote.is_none();
            word.extend(value.chars().map(|c| match c {
                UNKNOWN if splits => UNKNOWN_WORDS,
                ' ' | '\t' | '\n' if splits => BREAK,
                _ if splits => wild(c),
                _ => c,
            }));
        }
        word
    }

    fn parameter(&mut self, name: &str, operator: Option<&str>, operand: Option<&str>) -> String {
        // A space in the name is `${ command; }`, and `=` assigns.
        let is_active = name.contains(char::is_whitespace) || operator.is_some_and(|op| op.contains(['=', '@']));
        if is_active || may_run_commands(name) || operand.is_some_and(may_run_commands) {
            return self.doubt();
        }
        match (self.variables.get(name), operator) {
            (Some(value), None) => value.clone(),
            (Some(value), Some(":-" | ":?")) if !value.is_empty() => value.clone(),
            _ => unknown(),
        }
    }

    /// Removes quotes, which may open in one part of a word and close in another.
    fn literal(&mut self, text: &str, quote: &mut Option<char>, is_argument: bool, word: &mut String) {
        self.spend(text.len());
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            let next = chars.peek().copied();
            match (c, *quote) {
                _ if Some(c) == *quote => *quote = None,
                (_, Some('\'')) => word.push(c),
                ('\'' | '"', None) => *quote = Some(c),
                ('\\', _) if quote.is_none() || next.is_some_and(|next| "$`\"\\\n".contains(next)) => {
                    word.extend(chars.next().filter(|&escaped| escaped != '\n'));
                }
                // The parser leaves as text what is in braces, is nested deeply or does not parse.
                ('`', _) | ('(', None) => word.push_str(&self.doubt()),
                ('$', _) if next.is_some_and(|next| next.is_alphanumeric() || "_({[@*".contains(next)) => {
                    word.push_str(&self.doubt());
                }
                ('~', None) if word.is_empty() || (!is_argument && word.ends_with('=')) => {
                    let home = self.variables.get("HOME").filter(|_| matches!(next, None | Some('/')));
                    word.push_str(&home.cloned().unwrap_or_else(unknown));
                }
                (_, None) if is_argument => word.push("{,}".find(c).map_or(wild(c), |at| [OPEN, COMMA, CLOSE][at])),
                _ => word.push(c),
            }
        }
    }
}

/// What the inside of a pair of braces stands for.
fn choices(inside: &str) -> Vec<String> {
    let number = |text: &str| text.parse::<u16>().ok().filter(|number| number.to_string() == text);
    match inside.split_once("..").map(|(first, last)| (number(first), number(last))) {
        _ if inside.contains(COMMA) => inside.split(COMMA).map(String::from).collect(),
        Some((Some(first), Some(last))) if (first..first.saturating_add(100)).contains(&last) => {
            (first..=last).map(|number| number.to_string()).collect()
        }
        Some(_) => vec![UNKNOWN_WORDS.into()],
        None => vec![format!("{{{inside}}}")],
    }
}
