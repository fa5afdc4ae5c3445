//! `setup`: which entries go into which of a host's files. The files here work on text; `settings` writes it.

mod agents;
mod codex;
mod found;
mod github;
mod hooks;
mod installed;
mod json;
mod opencode;
mod pre_commit;

use std::path::PathBuf;

pub(crate) use agents::{codex_limits, first_step};
pub(super) use found::{has_settings_in, is_installed};
use hooks::Hooks;
pub(crate) use installed::{HostState, LOCAL_SETTINGS, configured_timeout, examine, obstacles, set_up_in};
use serde_json::Value;

use crate::record::host::{Host, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Target {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Opencode,
    PreCommit,
    Github,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Add,
    Remove,
}

pub(super) struct SettingsFile {
    pub path: PathBuf,
    entries: Vec<Entries>,
}

enum Entries {
    Hooks(Hooks),
    Server(Value),
    CodexServer(Scope),
    OpencodePlugin(Scope),
    PreCommit,
    Workflow,
}

impl Target {
    pub const ALL: [Target; 8] = [
        Target::Claude,
        Target::Codex,
        Target::Gemini,
        Target::Cursor,
        Target::Copilot,
        Target::Opencode,
        Target::PreCommit,
        Target::Github,
    ];

    pub fn host(self) -> Option<Host> {
        match self {
            Target::Claude => Some(Host::Claude),
            Target::Codex => Some(Host::Codex),
            Target::Gemini => Some(Host::Gemini),
            Target::Cursor => Some(Host::Cursor),
            Target::Copilot => Some(Host::Copilot),
            Target::Opencode => Some(Host::Opencode),
            Target::PreCommit | Target::Github => None,
        }
    }

    /// The files, and what the user has left to do.
    pub(super) fn recipe(self, scope: Scope) -> (Vec<SettingsFile>, &'static str) {
        let one = |path: &str, entries| vec![SettingsFile { path: path.into(), entries: vec![entries] }];
        match self.host() {
            Some(host) => (agents::files(host, scope), agents::afterwards(host, scope)),
            None if self == Target::Github => (one(github::FILE, Entries::Workflow), github::AFTERWARDS),
            None => (one(pre_commit::FILE, Entries::PreCommit), pre_commit::AFTERWARDS),
        }
    }
}

impl SettingsFile {
    /// From the file's text to its new text, both empty for no file; or what is wrong with it.
    pub fn amend(&self, text: &str, action: Action) -> Result<String, String> {
        self.entries.iter().try_fold(text.to_owned(), |text, entries| entries.amend(&text, action))
    }
}

impl Entries {
    fn amend(&self, text: &str, action: Action) -> Result<String, String> {
        match (self, action) {
            (Entries::Hooks(hooks), Action::Add) => json::Settings::amend(text, |settings| hooks.add(settings)),
            (Entries::Hooks(hooks), Action::Remove) => json::Settings::amend(text, |settings| hooks.remove(settings)),
            (Entries::Server(server), Action::Add) => {
                json::Settings::amend(text, |settings| settings.add_server(server))
            }
            (Entries::Server(server), Action::Remove) => json::Settings::amend(text, |settings| {
                settings.remove_server(server);
                Ok(())
            }),
            (Entries::CodexServer(scope), Action::Add) => codex::add(text, *scope),
            (Entries::CodexServer(_), Action::Remove) => codex::remove(text),
            (Entries::OpencodePlugin(scope), Action::Add) => opencode::add(text, *scope),
            (Entries::OpencodePlugin(_), Action::Remove) => Ok(opencode::remove(text)),
            (Entries::PreCommit, Action::Add) => pre_commit::add(text),
            (Entries::PreCommit, Action::Remove) => Ok(pre_commit::remove(text)),
            (Entries::Workflow, Action::Add) => github::add(text),
            (Entries::Workflow, Action::Remove) => Ok(github::remove(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generated_plugin_has_what_setup_writes() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin");
        for (file, name) in agents::files(Host::Claude, Scope::Plugin).iter().zip(["hooks/hooks.json", ".mcp.json"]) {
            let text = file.amend("", Action::Add).unwrap();
            if std::env::var_os("EDITGATE_REGENERATE").is_some() {
                std::fs::write(root.join(name), &text).unwrap();
            }
            assert_eq!(std::fs::read_to_string(root.join(name)).unwrap(), text, "EDITGATE_REGENERATE=1 writes it anew");
        }
    }
}
