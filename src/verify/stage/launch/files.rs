//! Putting paths in place of `{files}`, so that no name is ever read as shell code. No I/O.

use super::quoting::protect;
use crate::base::ProjectPath;

pub(in crate::verify::stage) const PLACEHOLDER: &str = "{files}";
/// Linux takes no single argument over 128 KiB, and the whole script is one.
const SCRIPT_BYTES: usize = 100_000;

/// A command for `sh -c`, and the variables that it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::verify::stage) struct Script {
    pub text: String,
    pub variables: Vec<(String, String)>,
}

/// One script, or as with `xargs` several if the paths do not fit into one. None if there are no paths to put in.
/// They are given as seen from `dir`.
///
/// A name that needs quoting goes into a variable. Quotes in the text would be right only where the placeholder is
/// itself outside quotes, and `test -z "$(gofmt -l {files})"` or a nested `sh -c '...'` is common.
pub(in crate::verify::stage) fn expand(command: &str, files: &[&ProjectPath], dir: &ProjectPath) -> Vec<Script> {
    if !command.contains(PLACEHOLDER) {
        return vec![Script { text: command.to_owned(), variables: Vec::new() }];
    }
    // Quoted, the list would be one name that does not exist, on which `! grep` passes.
    let quoted = ["\\\"{files}\\\"", "\"{files}\"", "'{files}'"];
    let command = quoted.iter().fold(command.to_owned(), |command, quoted| command.replace(quoted, PLACEHOLDER));
    let room = SCRIPT_BYTES.saturating_sub(command.len()) / command.matches(PLACEHOLDER).count();
    let (mut scripts, mut files) = (Vec::new(), files.iter().peekable());
    while files.peek().is_some() {
        let (mut words, mut variables, mut used) = (Vec::new(), Vec::new(), 0);
        while let Some(file) = files.next_if(|file| words.is_empty() || used + file.as_str().len() < room) {
            let mut word = seen_from(dir, file);
            if !word.bytes().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"./_-+@".contains(&byte)) {
                let name = format!("EDITGATE_FILE_{}", variables.len() + 1);
                used += word.len();
                variables.push((name.clone(), std::mem::replace(&mut word, format!("\"${name}\""))));
            }
            used += word.len() + 1;
            words.push(word);
        }
        let (list, mut text, mut done) = (words.join(" "), String::new(), 0);
        for (at, _) in command.match_indices(PLACEHOLDER) {
            text.extend([&command[done..at], &protect(&command[..at], &list)]);
            done = at + PLACEHOLDER.len();
        }
        scripts.push(Script { text: text + &command[done..], variables });
    }
    scripts
}

fn seen_from(dir: &ProjectPath, file: &ProjectPath) -> String {
    let (mut dir, mut up) = (dir.clone(), String::new());
    while !file.parent().is_within(&dir) {
        (dir, up) = (dir.parent(), up + "../");
    }
    let rest = file.as_str()[dir.as_str().len()..].trim_start_matches('/');
    format!("{}{rest}", if up.is_empty() { "./" } else { &up })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(command: &str, names: &[String]) -> String {
        let paths: Vec<_> = names.iter().map(|name| ProjectPath::new(name).unwrap()).collect();
        let run = |script: Script| {
            let output = crate::base::platform::process::sh(&script.text).envs(script.variables).output().unwrap();
            String::from_utf8(output.stdout).unwrap()
        };
        expand(command, &paths.iter().collect::<Vec<_>>(), &ProjectPath::root()).into_iter().map(run).collect()
    }

    #[test]
    fn names_stay_text_however_the_placeholder_is_quoted() {
        let names =
            ["-n", "é", "a b", "it's", "$(echo no)`echo no`", "\"*\"", "line\nbreak", "{files}"].map(String::from);
        let expected: String = names.iter().map(|name| format!("<./{name}>")).collect();
        for command in [
            "printf '<%s>' {files}",
            "printf '<%s>' \"{files}\"",
            "printf '<%s>' '{files}'",
            "printf %s \"$(printf '<%s>' {files})\"",
            "sh -c 'printf \"<%s>\" {files}'",
            r#"sh -c "printf '<%s>' {files}""#,
            r#"sh -c "printf '<%s>' \"{files}\"""#,
            r#"sh -c "sh -c \"printf '<%s>' {files}\"""#,
            r#"sh -c "sh -c 'printf \"<%s>\" {files}'""#,
            r#"sh -c 'sh -c "printf \"<%s>\" {files}"'"#,
            r#"printf %s "$(sh -c "printf '<%s>' {files}")""#,
            r#"all=`sh -c "printf '<%s>' {files}"`; printf %s "$all""#,
            "# a 5\" disk\n: \"it's\" \\\" {files}; printf '<%s>' {files}",
        ] {
            assert_eq!(printed(command, &names), expected, "{command}");
        }
    }

    #[test]
    fn a_list_too_long_for_one_command_is_split() {
        let names: Vec<_> = (0..10_000).map(|n| format!("some/long/directory/name/{n}.txt")).collect();
        assert_eq!(printed("printf '%s\\n' {files}", &names).lines().count(), names.len());
    }

    #[test]
    fn without_files_there_is_nothing_to_run() {
        assert_eq!(expand("lint {files}", &[], &ProjectPath::root()), []);
    }

    #[test]
    fn files_are_named_from_the_directory() {
        let path = |name| ProjectPath::new(name).unwrap();
        let named = ["web/app/a", "web/b", "web/apple/c", "d"].map(|file| seen_from(&path("web/app"), &path(file)));
        assert_eq!(named, ["./a", "../b", "../apple/c", "../../d"]);
    }
}
