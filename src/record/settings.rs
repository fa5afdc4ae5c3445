//! Who has changed the project's settings. A session's change does not take effect by itself.

use super::calls::Calls;
use super::timeline::catch_up;
use crate::base::{IoContext, OrLog, Result};
use crate::gate::Gate;
use crate::repo::history::History;
use crate::repo::history::Kind;
use crate::repo::project::trust::Standing;
use crate::repo::project::{Access, LastLink, Project};
use crate::repo::project::{CONFIG_FILE, Config, trust};
use crate::repo::vault::Vault;

/// How far back the change is looked for.
const MAX_REVISIONS: usize = 2_000;

/// For settings that are in doubt.
pub(crate) fn settle(gate: &Gate) {
    let root = &gate.project.root;
    let judged = Config::bytes_in(root).ok();
    let is_running = Calls::read(&History::path_of(&gate.project)).has_active_command();
    catch_up(gate);
    let decide = || match is_running && trust::was_overruled(root) || is_a_sessions_change(gate)? {
        _ if Config::bytes_in(root).ok() != judged => Ok(()),
        true => trust::overrule(root).cannot("keep the settings"),
        false => trust::accept(root).cannot("take on the settings"),
    };
    decide().or_log("find out who has changed the settings");
}

/// At the end of a session's command, which may have brought its earlier change back with git.
pub(super) fn after_command(project: &Project) {
    if project.config.standing == Standing::InDoubt && trust::was_overruled(&project.root) {
        trust::overrule(&project.root).or_log("keep the settings");
    }
}

/// A change that may be a session's counts as one if it has left no settings to obey.
fn is_a_sessions_change(gate: &Gate) -> Result<bool> {
    let (project, since) = (&gate.project, trust::kept_at(&gate.project.root));
    let Some(history) = gate.history_if_any()? else { return Ok(false) };
    let now = Config::bytes_in(&project.root).ok().flatten();
    let is_unusable = now.as_ref().is_none_or(|bytes| Config::parse(bytes).is_err());
    let target =
        project.resolve(&project.root.join(CONFIG_FILE).to_string_lossy(), LastLink::Follow, Access::Read).ok();
    let is_it = |path: &str| path == CONFIG_FILE || target.as_ref().is_some_and(|target| target.as_str() == path);
    let now = now.map(|bytes| project.content(bytes, crate::base::Mode::of_new_file()).version);
    for (_, record) in
        history.walk(history.head()?)?.take(MAX_REVISIONS).flatten().take_while(|(_, it)| it.time >= since)
    {
        if let Some(file) = record.files.iter().find(|file| is_it(file.path.as_str())) {
            let is_as_left = file.after.filter(|it| !it.mode.is_symlink()).is_none_or(|it| Some(it.version) == now);
            let is_as_left = is_as_left && (file.after.is_some() || now.is_none());
            return Ok(is_as_left
                && matches!(record.kind, Kind::Shell | Kind::Edit)
                && (is_unusable || !record.is_uncertain()));
        }
    }
    // Git ignores it.
    let events = Vault::read(&history).events;
    let last = events.iter().rfind(|event| event.time >= since && event.files.iter().any(|it| is_it(&it.path)));
    Ok(last.and_then(|event| event.by.as_ref()).is_some_and(|by| by.is_certain || is_unusable))
}
