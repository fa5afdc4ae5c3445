//! The demo, and the commands in the README, the guide and the page on turns, run as they stand.
//!
//! With `EDITGATE_REGENERATE=1` the output in those pages is written anew.

use std::path::Path;

use crate::support::{BINARY, Project, finish};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SEPARATOR: &str = "@@ next command @@\n";

fn newcomer() -> Project {
    let mut p = Project::plain();
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), p.env["PATH"].to_str().unwrap());
    p.env.insert("PATH".into(), path.into());
    p.put("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    p
}

/// Revision ids differ from run to run, and so may the order of sessions that were active in the same second.
fn steady(page: &str) -> Vec<String> {
    let is_id = |word: &str| word.len() == 10 && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    let line = |line: &str| {
        line.split_inclusive([' ', ';', ':', '`'])
            .map(|word| if is_id(word.trim_end_matches([' ', ';', ':', '`'])) { "ID" } else { word })
            .collect()
    };
    let mut lines: Vec<String> = page.lines().map(line).collect();
    lines.chunk_by_mut(|a, b| [a, b].iter().all(|line| line.starts_with("agent-"))).for_each(<[_]>::sort);
    lines
}

fn check_console_blocks(page: &str) {
    let (p, path) = (newcomer(), Path::new(ROOT).join(page));
    let text = std::fs::read_to_string(&path).unwrap();
    let mut in_console = false;
    // Each line that is not output, with the command that it is, if any.
    let written: Vec<_> = text
        .lines()
        .filter_map(|line| {
            in_console = line == "```console" || (in_console && line != "```");
            let command = line.strip_prefix("$ ").filter(|_| in_console);
            (!in_console || command.is_some() || line == "```console").then_some((line, command))
        })
        .collect();
    let script: String =
        written.iter().filter_map(|(_, command)| Some(format!("{}\nprintf '{SEPARATOR}'\n", (*command)?))).collect();
    let mut shell = p.program("sh", &["-c", &format!("exec 2>&1\n{script}")]);
    shell.current_dir(ROOT);
    let printed = String::from_utf8(finish(shell, "").stdout).unwrap().replace(p.env["HOME"].to_str().unwrap(), "~");
    let mut outputs = printed.split(SEPARATOR);
    let rerun: String = written
        .iter()
        .map(|(line, command)| format!("{line}\n{}", command.and_then(|_| outputs.next()).unwrap_or_default()))
        .collect();
    if std::env::var_os("EDITGATE_REGENERATE").is_none() {
        assert!(steady(&rerun) == steady(&text), "{page} now goes like this:\n{rerun}");
    } else if steady(&rerun) != steady(&text) {
        std::fs::write(path, rerun).unwrap();
    }
}

#[test]
fn the_readmes_commands_print_what_it_shows() {
    check_console_blocks("README.md");
}

#[test]
fn the_guides_commands_print_what_it_shows() {
    check_console_blocks("docs/guide.md");
}

#[test]
fn the_commands_on_turns_print_what_their_page_shows() {
    check_console_blocks("docs/turns.md");
}

#[test]
fn the_demo_shows_the_main_job() {
    let mut demo = newcomer();
    demo.env.insert("EDITGATE".into(), BINARY.into());
    let output = finish(demo.program(Path::new(ROOT).join("fixtures/demo.sh"), &[]), "");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && printed.ends_with("Hello, world\nGoodbye\nSee you soon\n"), "{printed}");
}

#[test]
fn the_references_config_is_valid() {
    let reference = std::fs::read_to_string(Path::new(ROOT).join("docs/reference.md")).unwrap();
    let config = reference.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let p = Project::unread(&[]).configured(config);
    assert!(p.history_path().starts_with(p.scratch.join("histories")));
}
