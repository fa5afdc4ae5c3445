//! Reads `find` as a set of patterns, for its own actions and for `xargs`.

use super::among;
use super::target::{How, Reach};
use super::walk::Walk;
use super::words::{SOME, STAR, UNKNOWN, UNKNOWN_WORDS, is_unknown, wild};

/// Tests that narrow what is found, with a value and without. Whatever is in no list may write.
const VALUED_TESTS: &str = "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -maxdepth -size -perm \
    -mtime -mmin -ctime -cmin -atime -amin -newer -newermt -user -group -links -inum -samefile -lname";
const TESTS: &str = "! -not -o -or -prune -empty -executable -readable -writable -quit -xdev";
const NEUTRAL: &str = "( ) -a -and -depth -print -print0 -ls -follow";

impl Walk {
    /// Returns the patterns, one on each line.
    pub fn find(&mut self, words: &[String]) -> String {
        let words = &words[words.iter().take_while(|word| among(word, "-H -L -P -E")).count()..];
        let is_root = |word: &&String| !word.starts_with('-') && !among(word, "( !");
        let (roots, mut rest) = words.split_at(words.iter().take_while(is_root).count());
        if words.iter().any(|word| word.contains(UNKNOWN_WORDS)) || roots.iter().any(|root| root.starts_with(UNKNOWN)) {
            self.doubt();
        }
        let (mut names, mut commands) = (Vec::new(), Vec::new());
        let (mut is_part, mut is_negated, mut deletes, mut is_formatted) = (false, false, false, false);
        while let Some((word, after)) = rest.split_first() {
            let (value, mut taken) = (after.first().map_or("", String::as_str), 1);
            match word.as_str() {
                "-name" if !is_negated => names.push(value.chars().map(wild).collect::<String>()),
                "-type" if value == "f" => {}
                "-mindepth" => is_part |= value != "1",
                "-printf" => is_formatted = true,
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => self.write(value, How::Overwritten, Reach::Itself),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let is_end =
                        |at: &usize| after[*at] == ";" || (after[*at] == "+" && after[..*at].ends_with(&["{}".into()]));
                    let end = (0..after.len()).find(is_end).unwrap_or(after.len());
                    // One command is a test for the next, and a later one may have tests of its own.
                    is_part |= !commands.is_empty();
                    commands.push(&after[..end]);
                    taken = end + 1;
                }
                _ if among(word, VALUED_TESTS) => is_part = true,
                _ => {
                    taken = 0;
                    deletes |= word == "-delete";
                    is_part |= if word == "-delete" { !commands.is_empty() } else { !among(word, NEUTRAL) };
                    if word == "-prune" && value == "-o" {
                        names.clear();
                    } else if !among(word, TESTS) && !among(word, NEUTRAL) {
                        self.doubt();
                    }
                }
            }
            is_negated = among(word, "! -not");
            rest = after.get(taken..).unwrap_or_default();
        }
        let (here, some) =
            ([".".to_owned()], if is_part || names.len() > 1 { SOME.to_string() } else { String::new() });
        let mut found = Vec::new();
        for root in if roots.is_empty() { &here } else { roots } {
            for name in names.iter().map(|name| format!("/{name}")).chain(names.is_empty().then(String::new)) {
                if !self.spend(root.len() + name.len()) {
                    return self.doubt();
                }
                let pattern = format!("{root}/{STAR}{STAR}{name}{some}");
                if deletes && names.is_empty() && !is_unknown(root) {
                    self.write(&format!("{root}{some}"), How::Removed, Reach::Tree);
                } else if deletes {
                    self.write(&pattern, How::Removed, Reach::Itself);
                }
                commands.iter().for_each(|command| self.run_with(command, "{}", &pattern));
                found.push(pattern);
            }
        }
        if is_formatted || !commands.is_empty() { UNKNOWN.into() } else { found.join("\n") }
    }
}
