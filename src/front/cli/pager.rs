//! Long output at a terminal goes through the pager that git would use.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::record::calls::is_in_agents_shell;
use crate::repo::git::{Run, git_command};

/// What a shell exits with if there is no such program.
const NOT_FOUND: i32 = 127;

/// Says whether it has shown the text.
pub(super) fn show(text: &str) -> bool {
    let rows = ratatui::crossterm::terminal::size().map_or(0, |(_, rows)| usize::from(rows));
    let page = || {
        let pager = git_command(Path::new(".")).args(["var", "GIT_PAGER"]).line().ok().filter(|it| it != "cat")?;
        let mut command = Command::new("sh");
        command.args(["-c", &pager]).env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into()));
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        // The person may quit before the end.
        let _ = child.stdin.take()?.write_all(text.as_bytes());
        child.wait().ok().filter(|status| status.code() != Some(NOT_FOUND))
    };
    rows > 0 && text.lines().count() >= rows && !is_in_agents_shell() && page().is_some()
}
