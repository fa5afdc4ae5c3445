//! Which of its arguments a program changes or removes.

use super::among;
use super::arguments::Arguments;
use super::readers::SED_VALUES;
use super::target::{How, Reach};
use super::walk::Walk;
use super::words::{SOME, is_literal};

/// A long script has more strings than are worth storing.
const MAX_MENTIONS: usize = 400;

/// Programs that write every operand: their names, the options with a value, and how many operands come first.
const EVERY_OPERAND: &[(&str, &str, usize, How)] = &[
    ("rm rmdir unlink rimraf", "", 0, How::Removed),
    ("shred truncate", "-n -s -r --size --reference", 0, How::Overwritten),
    ("touch mkdir", "-d -t -r -m --date --reference --mode", 0, How::Changed),
    ("chmod chown chgrp", "", 1, How::Changed),
    ("trash trash-put", "", 0, How::Moved),
];

/// Programs with an option whose value they overwrite.
const OUTPUTS: &[(&str, &str)] =
    &[("sort curl base64 tree pandoc patch", "-o --output"), ("wget", "-O --output-document")];

/// Interpreters, with the options that give a script.
const INTERPRETERS: &[(&str, &str)] = &[
    ("python pypy", "-c"),
    ("node nodejs bun deno tsx ts-node", "-e -p --eval --print"),
    ("perl", "-e -E"),
    ("ruby lua Rscript", "-e"),
    ("php", "-r"),
];

impl Walk {
    pub fn writer(&mut self, name: &str, words: &[String], input: &str) {
        if name == "tee" {
            let arguments = Arguments::new(words, "");
            let how = if arguments.has("-a --append") { How::Changed } else { How::Overwritten };
            return self.write_all(&arguments.operands, how, Reach::Itself);
        }
        self.doubt();
        if words.first().is_some_and(|word| among(word, "--help --version")) {
            return;
        }
        if let Some((_, valued, skipped, how)) = EVERY_OPERAND.iter().find(|(names, ..)| among(name, names)) {
            let arguments = Arguments::new(words, valued);
            let is_deep = arguments.has(if name == "rm" { "-r -R --recursive" } else { "-R --recursive" });
            let reach = if is_deep || name == "rimraf" || *how == How::Moved { Reach::Tree } else { Reach::Itself };
            // The mode in `chmod -x` looks like an option.
            let skipped = if arguments.has("-x -w --reference") { 0 } else { *skipped };
            return self.write_all(arguments.operands.get(skipped..).unwrap_or_default(), *how, reach);
        }
        if let Some((_, options)) = OUTPUTS.iter().find(|(names, _)| among(name, names)) {
            self.write_all(&Arguments::new(words, options).values(options), How::Overwritten, Reach::Itself);
        }
        // Their long options have one dash, so `-count` is no bundle.
        if let Some(pair) = words.windows(2).find(|pair| pair[0] == "-o" && among(name, "go gcc g++ cc clang rustc")) {
            self.write(&pair[1], How::Overwritten, Reach::Itself);
        }
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if let Some((_, options)) = INTERPRETERS.iter().find(|(names, _)| among(unversioned, names)) {
            self.interpreter(unversioned, options, words, input);
        }
        match name {
            "cp" | "mv" | "ln" | "install" | "rsync" => self.transfer(name, words),
            "sed" | "gsed" => {
                // BSD's `-i` takes the suffix of a backup as a word of its own, which is nearly always empty.
                let words: Vec<_> = words.iter().filter(|word| !word.is_empty() && *word != ".bak").cloned().collect();
                let arguments = Arguments::new(&words, SED_VALUES);
                if arguments.has("-i -I --in-place") {
                    self.write_all(arguments.files(SED_VALUES), How::Changed, Reach::Itself);
                } else if let Some((_, file)) = arguments.operands.first().and_then(|script| script.rsplit_once("w ")) {
                    self.write(file.trim(), How::Mentioned, Reach::Itself);
                }
            }
            "awk" | "gawk" | "sqlite3" | "ed" | "ex" => words.iter().for_each(|word| self.mention(word)),
            "dd" => {
                let outputs: Vec<_> = words.iter().filter_map(|word| word.strip_prefix("of=")).collect();
                self.write_all(&outputs, How::Overwritten, Reach::Itself);
            }
            "uniq" | "xxd" => {
                let operands = Arguments::new(words, if name == "uniq" { "-f -s -w" } else { "-c -g -l -s" }).operands;
                self.write_all(operands.get(1..).unwrap_or_default(), How::Overwritten, Reach::Itself);
            }
            "patch" => {
                self.write_all(
                    Arguments::new(words, "-p -i").operands.get(..1).unwrap_or(&[]),
                    How::Changed,
                    Reach::Itself,
                );
                self.patch(input);
            }
            "apply_patch" => self.patch(words.first().map_or(input, String::as_str)),
            _ => self.habit(name, words),
        }
    }

    pub fn write_all(&mut self, words: &[&str], how: How, reach: Reach) {
        words.iter().for_each(|word| self.write(word, how, reach));
    }

    /// The text does not say whether the destination is a directory, so both readings count.
    pub fn transfer(&mut self, name: &str, words: &[String]) {
        let valued = if name == "rsync" { "-e --exclude --include" } else { "-t -S -m -o -g --target-directory" };
        let mut arguments = Arguments::new(words, valued);
        let directory = arguments.values("-t --target-directory").pop();
        let Some(to) = directory.or_else(|| arguments.operands.pop()) else { return };
        let sources = &arguments.operands;
        if sources.is_empty() || (name == "rsync" && (to.contains(':') || arguments.has("-n --dry-run"))) {
            return;
        }
        let is_deep = name == "mv" || arguments.has("-r -R -a --recursive --archive");
        if name == "mv" {
            self.write_all(sources, How::Moved, Reach::Tree);
        }
        if name == "rsync" && arguments.has("--delete") && sources[0].ends_with('/') {
            self.write(to, How::Removed, Reach::Part);
        }
        if directory.is_none() && sources.len() == 1 && !to.ends_with(['/', '.']) {
            self.write(to, How::Overwritten, Reach::Itself);
            self.write(to, How::Changed, if is_deep { Reach::Part } else { Reach::Itself });
        }
        for source in sources {
            let source = if name == "rsync" { source } else { source.trim_end_matches('/') };
            let file = source.rsplit('/').next().unwrap_or_default();
            // A pattern is matched where the files come from, so it need not mean all that it matches here.
            let reach = if is_deep || !is_literal(file) { Reach::Part } else { Reach::Itself };
            if self.spend(to.len()) {
                self.write(&format!("{to}/{file}").replace(SOME, ""), How::Overwritten, reach);
            }
        }
    }

    fn interpreter(&mut self, name: &str, options: &str, words: &[String], input: &str) {
        if name == "python"
            && let Some(at) = words.iter().take(3).position(|word| word == "-m")
        {
            return drop(self.run(&words[at + 1..], input));
        }
        let arguments = Arguments::new(words, options);
        let scripts = arguments.values(options);
        if among(name, "perl ruby") && arguments.has("-i") {
            self.write_all(arguments.files(options), How::Changed, Reach::Itself);
        } else if !scripts.is_empty() || arguments.operands.first().is_none_or(|first| among(first, "- eval")) {
            scripts.iter().chain(&arguments.operands).chain([&input]).for_each(|script| self.mention(script));
        }
    }

    /// Takes whatever stands between two quotes and could be a path, in any language.
    fn mention(&mut self, script: &str) {
        if !self.spend(script.len()) {
            return;
        }
        let is_path = |text: &&str| {
            text.len() < 256
                && text.chars().all(|c| c.is_alphanumeric() || "/._-+@[] ".contains(c))
                && text.ends_with(char::is_alphanumeric)
                && !text.starts_with([' ', '-'])
                && (text.contains(['.', '/']) || !text.contains(' '))
        };
        let mut seen = std::collections::BTreeSet::new();
        for text in script.split(['\'', '"', '`']).filter(is_path).filter(|text| seen.insert(*text)).take(MAX_MENTIONS)
        {
            self.write(text, How::Mentioned, Reach::Itself);
        }
    }

    /// The files in the headers of a unified diff, or of Codex's patches.
    pub fn patch(&mut self, text: &str) {
        let headers = ["--- a/", "+++ b/", "*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
        if self.spend(text.len()) {
            for path in text.lines().filter_map(|line| headers.iter().find_map(|header| line.strip_prefix(header))) {
                self.write(path.split('\t').next().unwrap_or_default(), How::Changed, Reach::Itself);
            }
        }
    }
}
