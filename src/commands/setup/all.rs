//! `setup` without a name: the config, and every host that is in use.

use super::hosts::{Action, Target, has_settings_in, is_installed, set_up_in};
use super::{Initialised, Settings, SetupRequest, Style, has_config, init, set_up_project, set_up_user};
use crate::base::{Error, Result};
use crate::gate::Gate;
use crate::record::host::Host;
use crate::repo::project::Project;

pub(crate) struct AllSettings {
    pub action: Action,
    pub only_prints: bool,
    /// The config, if it was written now.
    pub config: Option<Initialised>,
    /// One for each host.
    pub hosts: Vec<Settings>,
}

pub(crate) fn set_up_all(gate: &Gate, action: Action, only_prints: bool) -> Result<AllSettings> {
    let root = &gate.project.root;
    // There, a project's settings are the user's, and every directory below would belong to the project.
    if std::env::home_dir().and_then(|home| home.canonicalize().ok()).as_ref() == Some(root) {
        let next_action = "Change to a project, or run `editgate setup --user` for all of them.";
        return Err(Error::bad_request("this is your home directory", next_action));
    }
    let set_up = set_up_in(&gate.project);
    let is_in_use = |host| match action {
        Action::Add => has_settings_in(host, root) || is_installed(host),
        Action::Remove => set_up.iter().any(|(other, _)| *other == host),
    };
    let each = |only_prints| for_each(is_in_use, action, only_prints, |request| set_up_project(gate, request));
    // A file that cannot be changed refuses all of it, before anything is written.
    let previews = each(true)?;
    if only_prints {
        return Ok(AllSettings { action, only_prints, config: None, hosts: previews });
    }
    // First, so that no verifier is proposed for a host's own files.
    let is_due = action == Action::Add && !has_config(&gate.project);
    let config = is_due.then(|| init(gate, Style::Stepwise)).transpose()?;
    Ok(AllSettings { action, only_prints, config, hosts: each(false)? })
}

/// `here` is the project in which the command was run, if any.
pub(crate) fn set_up_all_for_user(action: Action, only_prints: bool, here: Option<&Project>) -> Result<AllSettings> {
    let each = |only_prints| for_each(is_installed, action, only_prints, |request| set_up_user(request, here));
    let previews = each(true)?;
    Ok(AllSettings { action, only_prints, config: None, hosts: if only_prints { previews } else { each(false)? } })
}

fn for_each(
    is_wanted: impl Fn(Host) -> bool,
    action: Action,
    only_prints: bool,
    set_up: impl Fn(SetupRequest) -> Result<Settings>,
) -> Result<Vec<Settings>> {
    let targets = Vec::from_iter(Target::ALL.into_iter().filter(|target| target.host().is_some_and(&is_wanted)));
    targets.into_iter().map(|target| set_up(SetupRequest { target, action, only_prints })).collect()
}
