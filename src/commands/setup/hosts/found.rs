//! Which hosts someone uses, for `setup` without a name. No host is started to find out.

use std::path::Path;

use super::agents;
use crate::record::host::{Host, Scope};

/// An editor or its extension may put nothing on the `PATH`, but has a directory of settings.
pub(crate) fn is_installed(host: Host) -> bool {
    let hooks = agents::files(host, Scope::User).remove(0).path;
    let own_directory = hooks.ancestors().nth(if matches!(host, Host::Copilot | Host::Opencode) { 2 } else { 1 });
    is_on_path(host.conventions().name)
        || host == Host::Cursor && is_on_path("cursor-agent")
        || own_directory.is_some_and(|directory| directory.is_absolute() && directory.is_dir())
}

pub(crate) fn has_settings_in(host: Host, root: &Path) -> bool {
    let signs: &[&str] = match host {
        Host::Claude => &[".claude", ".mcp.json"],
        Host::Codex => &[".codex"],
        Host::Gemini => &[".gemini"],
        Host::Cursor => &[".cursor"],
        Host::Copilot => &[".github/hooks", ".github/mcp.json", ".github/copilot"],
        Host::Opencode => &[".opencode", "opencode.json", "opencode.jsonc"],
    };
    signs.iter().any(|sign| root.join(sign).exists())
}

pub(super) fn is_on_path(program: &str) -> bool {
    std::env::var_os("PATH").is_some_and(|path| std::env::split_paths(&path).any(|dir| dir.join(program).is_file()))
}
