//! `trust`: the person agrees to the project's settings as they are.

use crate::base::{IoContext, Mode, Notice, OrLog, ProjectError, ProjectPath, Result};
use crate::commands::setup::hosts::set_up_in;
use crate::content::change::Change;
use crate::record::calls::is_in_agents_shell;
use crate::record::host::Scope;
use crate::repo::project::trust::{Obeys, Standing};
use crate::repo::project::{CONFIG_FILE, Config, Project, trust};

pub(crate) struct Trusted {
    /// Those that the settings run. `None` if there are no settings.
    pub commands: Option<Vec<String>>,
    /// What an agent had changed in them.
    pub diff: String,
}

/// If the settings that are obeyed here are not those of the file.
pub(crate) fn warning(project: &Project) -> Option<Notice> {
    let is_unheeded = || {
        let has_settings = project.root.join(CONFIG_FILE).exists() && !Obeys::Trusted(None).covers(&project.root);
        let hosts = if has_settings { set_up_in(project) } else { Vec::new() };
        hosts.iter().any(|(host, _)| !hosts.contains(&(*host, Scope::Project)))
    };
    match project.config.standing {
        Standing::Overruled => Some(Notice::SettingsOverruled),
        _ => is_unheeded().then(|| Notice::Untrusted(project.root.clone())),
    }
}

/// For `init` and `setup`. An agent's change to the settings stays overruled.
pub(crate) fn trust_if_by_the_person(project: &Project) {
    if !is_in_agents_shell() {
        trust::trust(&project.root).or_log("note that the project is trusted");
    }
}

pub(crate) fn trust(project: &Project) -> Result<Trusted> {
    if is_in_agents_shell() {
        return Err(ProjectError::OnlyThePerson("trust").into());
    }
    let (before, now) = (trust::in_force_instead(&project.root), Config::bytes_in(&project.root)?);
    let config = now.as_deref().map(Config::parse).transpose()?;
    let content = |bytes: Vec<u8>| project.content(bytes, Mode::of_new_file());
    let change = before
        .zip(ProjectPath::new(CONFIG_FILE))
        .map(|(before, path)| Change::new(path, Some(content(before)), now.map(content)));
    trust::trust(&project.root)
        .and_then(|()| trust::accept(&project.root))
        .cannot("note that the project is trusted")?;
    let commands =
        config.map(|it| it.verify.into_iter().map(|it| it.run).chain(it.recovery.incident_command).collect());
    Ok(Trusted { commands, diff: project.diff(change.as_slice()).text })
}
