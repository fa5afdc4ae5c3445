//! Follows the shell's syntax, and keeps track of the directory and the variables.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use rable::{ListOperator, Node, NodeKind};

use super::parse::Parser;
use super::target::{How, Reach};
use super::words::{is_literal, is_mark, may_run_commands, unknown};
use super::{Place, Reading, among};

const MAX_DEPTH: usize = 48;
/// Bounds what loops, braces and variables can make of a short text. A step costs `STEP_BYTES`, and what it copies.
const MAX_BYTES: usize = 8 << 20;
const STEP_BYTES: usize = 100;

#[derive(Default)]
pub(super) struct Walk {
    pub reading: Reading,
    /// Those whose value the text gives. `PWD` is the directory.
    pub variables: BTreeMap<String, String>,
    pub functions: BTreeMap<String, Rc<Node>>,
    /// Something other than `git add`, `git commit` or `git push` may have written by now.
    pub has_written: bool,
    /// Whether the latest program shows what is piped to it.
    pub shows_input: bool,
    /// How many formatters, fixers and generators it has met.
    pub rewriters: usize,
    parser: Parser,
    spent_bytes: usize,
    depth: usize,
}

impl Walk {
    pub fn read(text: &str, place: &Place<'_>) -> Reading {
        let mut walk = Walk::default();
        for (name, path) in [("PWD", Some(place.directory)), ("HOME", place.home)] {
            let path = path.and_then(Path::to_str).filter(|path| is_literal(path));
            walk.variables.extend(path.map(|path| (name.into(), path.into())));
        }
        // A mark in the text itself would be taken for one of ours.
        walk.script(&text.replace(is_mark, &unknown()));
        walk.reading.may_write |= walk.reading.is_incomplete || walk.parser.has_guessed() || !is_literal(text);
        walk.reading
    }

    /// Notes that something may write here. Returns its unknown output.
    pub fn doubt(&mut self) -> String {
        (self.reading.may_write, self.has_written) = (true, true);
        unknown()
    }

    /// Counts a step, and says whether the walk may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.spent_bytes += STEP_BYTES + bytes;
        let goes_on = self.spent_bytes <= MAX_BYTES && self.depth < MAX_DEPTH;
        if !goes_on {
            self.give_up();
        }
        goes_on
    }

    fn give_up(&mut self) {
        self.reading.is_incomplete = true;
        self.doubt();
    }

    /// Takes a step that may recur.
    pub fn deeper(&mut self, step: impl FnOnce(&mut Self) -> String) -> String {
        self.depth += 1;
        let output = if self.spend(0) { step(self) } else { unknown() };
        self.depth -= 1;
        output
    }

    pub fn script(&mut self, text: &str) {
        match self.spend(text.len()).then(|| self.parser.parse(text)).flatten() {
            Some(nodes) => nodes.iter().for_each(|node| self.visit(node)),
            None => self.give_up(),
        }
    }

    pub fn subshell<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let bytes = self.variables.iter().map(|(name, value)| STEP_BYTES + name.len() + value.len()).sum();
        let outer = if self.spend(bytes) { self.variables.clone() } else { BTreeMap::new() };
        let result = inside(self);
        self.variables = outer;
        result
    }

    /// The output of a substitution, which nobody is shown.
    pub fn captured(&mut self, command: &Node) -> String {
        let printed = self.reading.prints.len();
        let output = self.subshell(|walk| walk.node(command, &unknown()));
        self.reading.prints.truncate(printed);
        output.trim_end_matches('\n').into()
    }

    /// Code that may or may not run: what it sets is unknown afterwards.
    fn branch(&mut self, node: &Node) {
        let inner = self.subshell(|walk| {
            walk.visit(node);
            std::mem::take(&mut walk.variables)
        });
        self.variables.retain(|name, value| inner.get(name) == Some(value));
    }

    pub fn visit(&mut self, node: &Node) {
        self.node(node, &unknown());
    }

    /// Follows a command with what is piped to it, and returns its output.
    fn node(&mut self, node: &Node, input: &str) -> String {
        self.deeper(|walk| {
            let (printed, mut input, mut is_shown) = (walk.reading.prints.len(), input.to_owned(), true);
            for redirect in redirects(&node.kind) {
                is_shown &= walk.redirect(redirect, &mut input);
            }
            let output = match &node.kind {
                NodeKind::Command { assignments, words, redirects } => {
                    let output = walk.command(assignments, words, &input);
                    walk.print_input(redirects);
                    output
                }
                NodeKind::Pipeline { commands, .. } => commands.iter().fold(input, |input, command| {
                    let output = walk.subshell(|walk| walk.node(command, &input));
                    if !walk.shows_input {
                        walk.reading.prints.truncate(printed);
                    }
                    output
                }),
                _ => {
                    walk.compound(node);
                    unknown()
                }
            };
            if !is_shown {
                walk.reading.prints.truncate(printed);
                walk.shows_input = false;
            }
            if is_shown && walk.spend(output.len()) { output } else { unknown() }
        })
    }

    fn compound(&mut self, node: &Node) {
        match &node.kind {
            NodeKind::List { .. } => self.list(node),
            NodeKind::Subshell { body, .. } => self.subshell(|walk| walk.visit(body)),
            NodeKind::BraceGroup { body, .. } => self.visit(body),
            NodeKind::Negation { pipeline } | NodeKind::Time { pipeline, .. } => self.visit(pipeline),
            NodeKind::If { condition, then_body, else_body, .. } => {
                self.visit(condition);
                [then_body].into_iter().chain(else_body).for_each(|body| self.branch(body));
            }
            NodeKind::While { condition, body, .. } | NodeKind::Until { condition, body, .. } => {
                self.visit(condition);
                self.branch(body);
            }
            NodeKind::For { var, words, body, .. } => {
                for value in words.as_ref().map_or_else(|| vec![unknown()], |words| self.words(words)) {
                    self.set(var, &value);
                    self.visit(body);
                }
            }
            NodeKind::Case { word, patterns, .. } => {
                self.expand(word, false);
                for case in patterns {
                    self.words(&case.patterns);
                    case.body.iter().for_each(|body| self.branch(body));
                }
            }
            NodeKind::Function { name, body } => {
                self.reading.may_write = true;
                if self.spend(100 * STEP_BYTES) && !self.functions.contains_key(name) {
                    self.functions.insert(name.clone(), Rc::new((**body).clone()));
                }
            }
            NodeKind::ConditionalExpr { body, .. }
            | NodeKind::UnaryTest { operand: body, .. }
            | NodeKind::CondNot { operand: body }
            | NodeKind::CondParen { inner: body } => self.visit(body),
            NodeKind::BinaryTest { left, right, .. }
            | NodeKind::CondAnd { left, right }
            | NodeKind::CondOr { left, right } => [left, right].into_iter().for_each(|side| self.visit(side)),
            NodeKind::CondTerm { value, .. } if !value.contains(['(', '`']) => {}
            NodeKind::Empty | NodeKind::Comment { .. } => {}
            NodeKind::ForArith { body, .. }
            | NodeKind::Select { body, .. }
            | NodeKind::Coproc { command: body, .. } => {
                self.doubt();
                self.branch(body);
            }
            _ => drop(self.doubt()),
        }
    }

    /// The parser nests a list to the left, one level for each command, so this does not recurse.
    fn list(&mut self, list: &Node) {
        let mut pending = vec![(list, None, None)];
        while let Some((node, before, after)) = pending.pop() {
            match &node.kind {
                _ if after == Some(ListOperator::Background) => self.subshell(|walk| walk.visit(node)),
                _ if before == Some(ListOperator::Or) => self.branch(node),
                NodeKind::Command { words, .. }
                    if words.is_empty() && before == Some(ListOperator::And) && after != before =>
                {
                    self.branch(node)
                }
                NodeKind::List { items } => pending.extend(items.iter().enumerate().rev().map(|(index, item)| {
                    (&item.command, index.checked_sub(1).and_then(|index| items[index].operator), item.operator)
                })),
                _ => self.visit(node),
            }
        }
    }

    /// Returns whether standard output still goes where it went.
    fn redirect(&mut self, redirect: &Node, input: &mut String) -> bool {
        match &redirect.kind {
            NodeKind::HereDoc { content, quoted, .. } => {
                *input = self.parser.body(content).into();
                if self.spend(input.len()) && !quoted && input.contains(['$', '`', '\\']) {
                    if may_run_commands(input) {
                        // Between double quotes it expands in nearly the same way.
                        self.doubt();
                        self.script(&format!(": \"{}\"", input.replace('"', "")));
                    }
                    input.push_str(&format!("#{}", unknown()));
                }
            }
            NodeKind::Redirect { op, target, fd, .. } if op == "<<<" && *fd <= 0 => *input = self.expand(target, false),
            NodeKind::Redirect { op, target, fd, .. } => {
                for word in self.words(std::slice::from_ref(target)) {
                    let is_descriptor = op.contains(">&") && (word == "-" || word.parse::<u8>().is_ok());
                    if !op.contains('>') {
                        *input = unknown();
                    } else if !is_descriptor {
                        let how = if op.ends_with(">>") || op == "<>" { How::Changed } else { How::Overwritten };
                        self.write(&word, how, Reach::Itself);
                        return *fd > 1 || among(&word, "/dev/stdout /dev/stderr /dev/tty");
                    }
                }
            }
            _ => drop(self.doubt()),
        }
        true
    }
}

fn redirects(kind: &NodeKind) -> &[Node] {
    use NodeKind::*;
    match kind {
        Command { redirects, .. } | Subshell { redirects, .. } | BraceGroup { redirects, .. } => redirects,
        If { redirects, .. } | Case { redirects, .. } | While { redirects, .. } | Until { redirects, .. } => redirects,
        For { redirects, .. } | ForArith { redirects, .. } | Select { redirects, .. } => redirects,
        ConditionalExpr { redirects, .. } | ArithmeticCommand { redirects, .. } => redirects,
        _ => &[],
    }
}
