//! The programs that cannot write, and the arguments with which they can after all. Both GNU's and BSD's count.

use super::among;
use super::arguments::{Arguments, hides_options, may_have};
use super::words::{is_literal, is_unknown};

const ALWAYS: &str = ": [ basename break cat cksum cmp column comm continue cut date df diff dirname du echo egrep \
    exit expr false fgrep fold grep head hexdump id jq ls md5 md5sum nl nproc od paste pgrep printenv ps readlink \
    realpath return rev seq sha1sum sha256sum shasum sleep stat strings tac tail test tr true type uname uptime wc \
    which whoami";

const UNLESS: &[(&str, &str)] = &[
    ("base64", "-o --output"),
    ("fd", "-x -X --exec --exec-batch"),
    ("file", "-C --compile"),
    ("rg", "--pre --hostname-bin"),
    ("sort", "-o -T --output --temporary-directory --compress-program"),
    ("tree", "-o -R"),
];

pub(super) const SED_VALUES: &str = "-e -f --expression --file";
pub(super) const AWK_VALUES: &str = "-F -v -f";

pub(super) fn only_reads(name: &str, words: &[String]) -> bool {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    match name {
        "printf" => !word(0).starts_with('-') && !hides_options(words.get(..1).unwrap_or_default()),
        "set" => Arguments::new(words, "-o").has_only("-e -u -x -o") && words.iter().all(|word| is_setting(word)),
        // A second operand is the output.
        "uniq" | "xxd" => {
            let (_, rest) = Arguments::leading(words, if name == "uniq" { "-f -s -w" } else { "" });
            rest.len() < 2 && words.iter().all(|word| is_literal(word))
        }
        "sed" => {
            let arguments = Arguments::new(words, SED_VALUES);
            let mut scripts = arguments.values("-e --expression");
            // BSD's takes the first operand for the script unless `-e` came before it.
            if !Arguments::leading(words, SED_VALUES).0.has("-e --expression") {
                scripts.extend(arguments.operands.first());
            }
            arguments.has_only("-n -E -r -e -s -u -z --quiet --silent --expression --regexp-extended")
                && !hides_options(words)
                && scripts.iter().all(|script| is_literal(script) && sed_only_prints(script).is_some())
        }
        "awk" => {
            let (options, rest) = Arguments::leading(words, AWK_VALUES);
            options.has_only("-F -v")
                && !hides_options(&words[..words.len() - rest.len()])
                && rest.first().is_some_and(|script| is_literal(script) && awk_only_prints(script))
        }
        "gh" => {
            let shows = among(word(0), "pr issue run repo release") && among(word(1), "view list diff checks status");
            (shows || among(word(0), "api search")) && !words.iter().any(|word| among(word, "-w --web"))
        }
        _ => among(name, ALWAYS) || UNLESS.iter().any(|(reader, options)| *reader == name && !may_have(words, options)),
    }
}

fn is_setting(word: &str) -> bool {
    !is_unknown(word) && ((word.starts_with('-') && word != "--") || among(word, "pipefail errexit nounset"))
}

/// Accepts addresses, the commands that take no text, and `s` with plain flags.
fn sed_only_prints(script: &str) -> Option<()> {
    let mut chars = script.chars();
    while let Some(c) = chars.next() {
        match c {
            '/' => skip_to('/', true, &mut chars)?,
            's' => {
                let delimiter = chars.next().filter(|c| c.is_ascii_punctuation() && !"\\[]".contains(*c))?;
                skip_to(delimiter, true, &mut chars)?;
                skip_to(delimiter, false, &mut chars)?;
            }
            _ => "0123456789,$!~+;{} \t\npPdDqQnNgGhHxI=".contains(c).then_some(())?,
        }
    }
    Some(())
}

/// Fails on a delimiter in brackets, which not every `sed` takes for the end.
fn skip_to(delimiter: char, is_regex: bool, chars: &mut std::str::Chars<'_>) -> Option<()> {
    let mut open_brackets = 0u32;
    loop {
        match chars.next()? {
            c if c == delimiter => return (open_brackets == 0).then_some(()),
            '\\' => drop(chars.next()?),
            '[' if is_regex => open_brackets += 1 + u32::from(chars.as_str().trim_start_matches('^').starts_with(']')),
            ']' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
    }
}

/// A `>` before any `print` compares; after one it may redirect.
fn awk_only_prints(script: &str) -> bool {
    let from_print = script.find("print").map_or("", |at| &script[at..]);
    !script.contains("system")
        && !script.replace("||", "").contains(['|', '@'])
        && !script.contains("\\\n")
        && !from_print.replace(">=", "").contains('>')
}
