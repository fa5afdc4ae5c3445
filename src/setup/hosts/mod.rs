//! `setup`: adding the gate to a host's settings. A file per host says what goes where; none of them does I/O.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod github;
mod hooks;
mod json;
mod pre_commit;

use std::path::Path;
use std::time::Duration;

use super::{Settings, SettingsFile, settings};
use crate::error::Result;
use crate::gate::Gate;
use crate::hooks::host::{Conventions, Host};
use crate::report::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Target {
    Claude,
    Codex,
    Gemini,
    Cursor,
    PreCommit,
    Github,
}

struct Recipe {
    files: Vec<SettingsFile>,
    /// What the user has left to do.
    afterwards: &'static str,
}

impl Target {
    fn recipe(self) -> Recipe {
        match self {
            Target::Claude => claude::recipe(),
            Target::Codex => codex::recipe(),
            Target::Gemini => gemini::recipe(),
            Target::Cursor => cursor::recipe(),
            Target::PreCommit => pre_commit::recipe(),
            Target::Github => github::recipe(),
        }
    }

    pub fn install(self, gate: &Gate) -> Result<Settings> {
        let recipe = self.recipe();
        let settings = settings::amend(gate, &recipe.files, recipe.afterwards)?;
        if let Some(file) = (self == Target::Claude).then(|| disabling_hooks(&gate.project.root)).flatten() {
            let message = format!("no hook runs until \"disableAllHooks\" is taken out of {file}");
            gate.warn(Warning::new("hooks_disabled", message));
        }
        let is_on_path = |path| std::env::split_paths(&path).any(|dir| dir.join("editgate").is_file());
        // A workflow installs its own.
        if self != Target::Github && !std::env::var_os("PATH").is_some_and(is_on_path) {
            let message = "`editgate` is not on PATH, and nothing is guarded until the host finds it there";
            gate.warn(Warning::new("not_on_path", message));
        }
        Ok(settings)
    }

    pub fn print(self, gate: &Gate) -> Result<Settings> {
        settings::show(&gate.project, &self.recipe().files)
    }
}

/// How long the project's settings let the gate's hook take on `event`, if they say.
pub(crate) fn configured_timeout(root: &Path, host: &Conventions, event: &str, tool: Option<&str>) -> Option<Duration> {
    let units = settings_in(root, host.settings_file)?.own_hook(host, event, tool)?["timeout"].as_f64()?;
    Duration::try_from_secs_f64(units * host.timeout_unit.as_secs_f64()).ok().filter(|timeout| !timeout.is_zero())
}

/// The file of Claude Code's that switches hooks off. The first that has the setting overrides the other.
fn disabling_hooks(root: &Path) -> Option<&'static str> {
    let files = [".claude/settings.local.json", Host::Claude.conventions().settings_file];
    let (file, is_off) =
        files.into_iter().find_map(|file| Some((file, settings_in(root, file)?.flag("disableAllHooks")?)))?;
    is_off.then_some(file)
}

fn settings_in(root: &Path, name: &str) -> Option<json::Settings> {
    let bytes = std::fs::read(Some(root.join(name)).filter(|file| file.is_file())?).ok()?;
    json::Settings::parse(crate::text::Document::decode(name, &bytes, None).ok()?.text()).ok()
}
