//! The demo and the manual's commands run as they stand, and its links lead somewhere.
//!
//! With `EDITGATE_REGENERATE=1` the output in those pages is written anew.

use std::path::{Path, PathBuf};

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

/// Each page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let listed = ["", "docs", "hosts"].map(|dir| std::fs::read_dir(Path::new(ROOT).join(dir)).unwrap());
    let paths = listed.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The page, with what its commands print today.
fn rerun(text: &str) -> String {
    let p = newcomer();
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
    written
        .iter()
        .map(|(line, command)| format!("{line}\n{}", command.and_then(|_| outputs.next()).unwrap_or_default()))
        .collect()
}

#[test]
fn the_manuals_commands_print_what_it_shows() {
    let mut outdated = String::new();
    for (path, text) in pages().into_iter().filter(|(_, text)| text.contains("```console")) {
        let now = rerun(&text);
        if steady(&now) == steady(&text) {
            continue;
        }
        match std::env::var_os("EDITGATE_REGENERATE") {
            Some(_) => std::fs::write(path, now).unwrap(),
            None => outdated += &format!("{} now goes like this:\n{now}\n", path.display()),
        }
    }
    assert!(outdated.is_empty(), "{outdated}");
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !(target.exists() && (heading.is_empty() || std::fs::read_to_string(&target).is_ok_and(has_heading))) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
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
