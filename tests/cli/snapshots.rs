//! What users read, pinned: each file in `tests/snapshots` is a shell session with its output and exit statuses.
//!
//! A session runs twice in a new repository. `e` is editgate; the second time it is `editgate --json`, and that output
//! is in the `.json.txt` file. With `EDITGATE_REGENERATE=1` both files are written anew.

use std::path::Path;

use regex::Regex;

use crate::support::{BINARY, Project, finish};

/// What differs from run to run, and what stands for it.
const VARYING: [(&str, &str); 7] = [
    (r"\b[0-9a-f]{40}\b", "[id]"),
    (r"(\b|\\n)[0-9a-f]{10}\b", "$1[rev]"),
    (r"evidence/[0-9a-f]+", "evidence/[id]"),
    (r"\d{4}-\d\d-\d\dT[\d:]+Z", "[time]"),
    (r#"\d+ ms|\d+\.\d s|\d+ KB|\d+m \d+s|\b1h\b"#, "[amount]"),
    (r#"("duration_ms"|"cooldown_left_seconds"):\d+"#, "$1:0"),
    (r"/home/\.cache/[^,\x22]+|/home/Library/Caches/[^,\x22]+", "/[stage]"),
];

fn transcript(commands: &[&str], flags: &str) -> String {
    let mut p = Project::unread(&[]);
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), p.env["PATH"].to_str().unwrap());
    p.env.insert("PATH".into(), path.into());
    let mut script = format!("exec 2>&1\ne() {{ editgate {flags} \"$@\"; }}\n");
    for command in commands {
        let shown = shlex::try_quote(command).unwrap();
        script += &format!("printf '$ %s\\n' {shown}\n{command}\ns=$?; [ $s = 0 ] || echo \"[exit $s]\"\n");
    }
    let printed = finish(p.program("sh", &["-c", &script]), "").stdout;
    let printed = String::from_utf8_lossy(&printed).replace(p.scratch.to_str().unwrap(), "");
    let steady = VARYING.iter().fold(printed, |text, (pattern, stand_in)| {
        Regex::new(pattern).unwrap().replace_all(&text, *stand_in).into_owned()
    });
    // A command is shown as it was written, even if it looks like something that varies.
    let mut commands = commands.iter();
    let line = |line: &str| match line.starts_with("$ ").then(|| commands.next()).flatten() {
        Some(command) => format!("$ {command}\n"),
        None => format!("{line}\n"),
    };
    steady.lines().map(line).collect()
}

fn check(name: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots");
    let session = std::fs::read_to_string(directory.join(format!("{name}.txt"))).unwrap();
    let commands: Vec<_> = session.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    for (file, flags) in [(format!("{name}.txt"), ""), (format!("{name}.json.txt"), "--json")] {
        let (path, actual) = (directory.join(&file), transcript(&commands, flags));
        if std::env::var_os("EDITGATE_REGENERATE").is_some() {
            std::fs::write(&path, &actual).unwrap();
        }
        let pinned = std::fs::read_to_string(&path).unwrap_or_default();
        let diff = similar::TextDiff::from_lines(&pinned, &actual).unified_diff().context_radius(1).to_string();
        assert!(diff.is_empty(), "{file} now goes like this:\n{diff}");
    }
}

macro_rules! sessions {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            check(stringify!($name));
        })*
    };
}

sessions!(editing refusals patches verifiers transactions history recovery agents checks);
