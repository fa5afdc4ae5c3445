//! Follows a simple command through assignments, builtins, wrappers and shells, to the program that it runs.

use rable::{Node, NodeKind};

use super::arguments::Arguments;
use super::target::name_matches;
use super::walk::Walk;
use super::words::{STAR, UNKNOWN_WORDS, is_literal, is_unknown, unknown};
use super::{among, readers};

/// Programs that run the rest of their arguments: the name, the options with a value, and the options that change
/// nothing about what is written. `None` is for one that may write by itself.
const WRAPPERS: &[(&str, &str, Option<&str>)] = &[
    ("sudo", "-u -g -D -p --user --group --chdir", Some("-u -g -n -E -H --user --group")),
    ("doas", "-u", Some("-u -n")),
    ("env", "-u -C -S --unset --chdir --split-string", Some("-u -i -C --unset --chdir")),
    ("timeout", "-k -s --kill-after --signal", Some("-k -s --kill-after --signal --foreground --preserve-status")),
    ("nice", "-n --adjustment", Some("-n --adjustment")),
    ("time", "-f -o --format --output", Some("-p -v -l -f --format")),
    ("stdbuf", "-i -o -e", Some("-i -o -e")),
    ("command", "", Some("-p")),
    ("xargs", "-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter", Some("-I -n -P -L -d -0 -r -t --null")),
    ("exec", "-a", None),
    ("nohup", "", None),
    ("setsid", "", None),
    ("npx", "-p --package", None),
    ("bunx", "-p --package", None),
    ("uvx", "-p --python --from --with", None),
];

/// Programs that do so after a subcommand.
const RUNNERS: &[(&str, &str)] =
    &[("npm pnpm yarn bun bundle mise", "exec dlx x"), ("uv poetry pipenv pdm hatch pipx", "run"), ("go", "tool")];
const RUNNER_VALUES: &str = "-C -F -p --cwd --dir --directory --prefix --project --filter --package --python --with \
    --group --extra --env-file";

const DECLARATIONS: &str = "export local readonly declare";
/// Variables that are often exported already, and decide what a program runs or loads.
const LIVE_VARIABLES: &str = "*PATH IFS HOME PWD ENV SHELL* BASH* PS4 GIT_* GH_* LD_* DYLD_* XDG_* *PAGER LESS* \
    *CONFIG* *OPTS *OPTIONS POSIXLY_CORRECT";
/// The only ones that a program can be given without raising doubt.
const HARMLESS_VARIABLES: &str = "LC_* LANG TZ TERM COLUMNS NO_COLOR EDITGATE_ALLOW";

impl Walk {
    pub fn command(&mut self, assignments: &[Node], words: &[Node], input: &str) -> String {
        let first = words.first().map(|word| &word.kind);
        let is_declaration = matches!(first, Some(NodeKind::Word { value, .. }) if among(value, DECLARATIONS));
        if words.is_empty() || is_declaration {
            for node in assignments.iter().chain(words.iter().skip(1)) {
                let assignment = self.expand(node, false);
                self.assign(&assignment, is_declaration);
            }
            return unknown();
        }
        let words = self.words(words);
        let assignments: Vec<_> = assignments.iter().map(|node| self.expand(node, false)).collect();
        let names = assignments.iter().map(|assignment| assignment.split('=').next().unwrap_or_default());
        let outer: Vec<_> = names.map(|name| (name, self.variables.remove(name))).collect();
        assignments.iter().for_each(|assignment| self.assign(assignment, true));
        let output = self.run(&words, input);
        for (name, value) in outer {
            self.variables.remove(name);
            self.variables.extend(value.map(|value| (name.into(), value)));
        }
        output
    }

    fn assign(&mut self, assignment: &str, is_exported: bool) {
        let Some((name, value)) = assignment.split_once('=') else { return self.reading.may_write = true };
        if name == "EDITGATE_ALLOW" {
            self.reading.allowed.extend(value.split(',').filter(|code| is_literal(code)).map(String::from));
        }
        if (name.ends_with("PAGER") && value == "cat") || (name == "IFS" && is_exported && value.is_empty()) {
            return;
        }
        // Which of two values holds may depend on what succeeds, or on the round of a loop.
        let is_changed = self.variables.get(name).is_some_and(|old| old != value && !is_unknown(value));
        self.reading.may_write |= is_changed || (is_exported && !is_any(name, HARMLESS_VARIABLES));
        match name.split_once(['+', '[']) {
            Some((name, _)) => self.set(name, &unknown()),
            None => self.set(name, value),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.reading.may_write |= is_any(name, LIVE_VARIABLES) || !is_literal(name);
        self.spend(name.len() + value.len());
        self.variables.insert(name.into(), value.into());
    }

    /// Follows a program and its arguments, and returns its output.
    pub fn run(&mut self, words: &[String], input: &str) -> String {
        let Some((path, words)) = words.split_first() else { return unknown() };
        let (directory, name) = path.rsplit_once('/').unwrap_or(("/bin", path));
        if !self.spend(words.iter().map(|word| word.len() + 20).sum()) || !among(directory, "/bin /usr/bin") {
            self.doubt();
        }
        self.deeper(|walk| {
            walk.shows_input = false;
            if let Some(body) = walk.functions.get(path).cloned() {
                walk.subshell(|walk| {
                    walk.set_positions(words, 1);
                    walk.visit(&body);
                });
                return unknown();
            }
            walk.builtin(name, words, input).unwrap_or_else(|| walk.subshell(|walk| walk.program(name, words, input)))
        })
    }

    fn set_positions(&mut self, words: &[String], first: usize) {
        (first..10).for_each(|at| self.set(&at.to_string(), &words.get(at - first).cloned().unwrap_or_else(unknown)));
    }

    fn builtin(&mut self, name: &str, words: &[String], input: &str) -> Option<String> {
        let operands = || Arguments::new(words, "-d -n -p -t -u").operands;
        let variable = |walk: &Self, name: &str| walk.variables.get(name).cloned().unwrap_or_else(unknown);
        match name {
            "cd" | "pushd" | "popd" => {
                let directory = match operands().first().copied() {
                    None if name == "cd" => variable(self, "HOME"),
                    None => variable(self, "pushd from"),
                    Some("-") => variable(self, "OLDPWD"),
                    Some(directory) => directory.into(),
                };
                // The top of the stack is kept under a name that no variable can have.
                if name != "cd" {
                    self.set("pushd from", &variable(self, if name == "pushd" { "PWD" } else { "" }));
                }
                self.enter(&directory);
            }
            "read" | "unset" => {
                for name in operands() {
                    // A loop may come round to where the old value was relied on.
                    self.reading.may_write |= self.variables.get(name).is_some_and(|old| !is_unknown(old));
                    self.set(name, &unknown());
                }
            }
            "shift" => self.set_positions(&[], 1),
            "eval" | "trap" => {
                self.doubt();
                self.script(&words[..if name == "trap" { words.len().min(1) } else { words.len() }].join(" "));
            }
            "pwd" => return Some(variable(self, "PWD")),
            "echo" if words.iter().all(|word| !word.starts_with('-') && !word.contains('\\')) => {
                return Some(words.join(" "));
            }
            "cat" if words.is_empty() => {
                self.shows_input = true;
                return Some(input.into());
            }
            "command" if words.first().is_some_and(|word| among(word, "-v -V")) => {}
            "command" | "builtin" if !Arguments::leading(words, "").0.has("-p") => return Some(self.run(words, input)),
            _ => return None,
        }
        Some(unknown())
    }

    fn program(&mut self, name: &str, words: &[String], input: &str) -> String {
        if let Some((_, valued, harmless)) = WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name) {
            let (options, rest) = Arguments::leading(words, valued);
            if !harmless.is_some_and(|harmless| options.has_only(harmless)) {
                self.doubt();
            }
            let assignments = rest.iter().take_while(|word| word.contains('=')).count();
            let skipped = assignments.max(usize::from(name == "timeout")).min(rest.len());
            let (own, rest) = words.split_at(words.len() - rest.len() + skipped);
            self.reading.may_write |= own.iter().any(|word| word.contains(UNKNOWN_WORDS));
            own[own.len() - assignments..].iter().for_each(|assignment| self.assign(assignment, true));
            options.values("-C -D --chdir").iter().for_each(|directory| self.enter(directory));
            return if name == "xargs" { self.xargs(&options, rest, input) } else { self.run(rest, input) };
        }
        match name {
            "sh" | "bash" | "zsh" | "dash" | "ksh" => self.shell(words, input),
            "find" => return self.find(words),
            "git" => self.git(words, input),
            _ => {
                self.print(name, words);
                if !readers::only_reads(name, words) {
                    let rewriters = self.rewriters;
                    self.writer(name, words, input);
                    self.runner(name, words, input);
                    self.reading.runs_others |= self.rewriters == rewriters;
                }
            }
        }
        unknown()
    }

    fn runner(&mut self, name: &str, words: &[String], input: &str) {
        let (_, rest) = Arguments::leading(words, RUNNER_VALUES);
        let Some((subcommand, after)) = rest.split_first() else { return };
        if RUNNERS.iter().any(|(names, subcommands)| among(name, names) && among(subcommand, subcommands)) {
            self.run(Arguments::leading(after, RUNNER_VALUES).1, input);
        } else if among(name, "pnpm yarn bun") && among(subcommand, "prettier eslint biome stylelint") {
            self.run(rest, input);
        }
    }

    fn xargs(&mut self, options: &Arguments<'_>, command: &[String], input: &str) -> String {
        // `find` gives a pattern on each line.
        let breaks: &[char] = if input.contains(STAR) { &['\n'] } else { &['\n', ' '] };
        let mut items: Vec<_> = input.split(breaks).filter(|item| !item.is_empty()).map(String::from).collect();
        if is_unknown(input)
            || input.contains(['"', '\'', '\\', '\t'])
            || options.has("-a -d -i -J")
            || items.len() > 100
        {
            items = vec![UNKNOWN_WORDS.into()];
        }
        match options.values("-I").first() {
            _ if command.is_empty() => {}
            Some(placeholder) => items.iter().for_each(|item| self.run_with(command, placeholder, item)),
            None => drop(self.run(&[command, &items].concat(), &unknown())),
        }
        unknown()
    }

    /// Runs a command as `xargs -I` and `find -exec` do.
    pub fn run_with(&mut self, command: &[String], placeholder: &str, item: &str) {
        if self.spend(command.iter().map(|word| word.len() + word.matches(placeholder).count() * item.len()).sum()) {
            let words: Vec<_> = command.iter().map(|word| word.replace(placeholder, item)).collect();
            self.subshell(|walk| walk.run(&words, &unknown()));
        }
    }

    fn shell(&mut self, words: &[String], input: &str) {
        let (options, rest) = Arguments::leading(words, "-o -O");
        let script = match rest.first() {
            Some(script) if options.has("-c") => script,
            Some(_) if !options.has("-s") => {
                self.reading.runs_others = true;
                return drop(self.doubt());
            }
            _ => input,
        };
        if !is_literal(script) || !options.has_only("-c -l -e -u -x -o") {
            self.doubt();
        }
        self.set_positions(rest.get(1..).filter(|_| options.has("-c")).unwrap_or_default(), 0);
        self.script(script);
    }
}

fn is_any(name: &str, globs: &str) -> bool {
    name.len() < 100 && globs.split(' ').any(|glob| name_matches(glob, name))
}
