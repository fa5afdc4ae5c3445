//! Who has changed the project's settings. A session's change does not take effect by itself.

use super::timeline::catch_up;
use crate::base::{IoContext, OrLog, Result};
use crate::gate::Gate;
use crate::repo::history::Kind;
use crate::repo::project::{CONFIG_FILE, Config, trust};
use crate::repo::vault::Vault;

/// How far back the change is looked for.
const MAX_REVISIONS: usize = 2_000;

/// For settings that are in doubt.
pub(crate) fn settle(gate: &Gate) {
    let root = &gate.project.root;
    let judged = Config::bytes_in(root).ok();
    catch_up(gate);
    let decide = || match is_a_sessions_change(gate)? {
        _ if Config::bytes_in(root).ok() != judged => Ok(()),
        true => trust::overrule(root).cannot("keep the settings"),
        false => trust::accept(root).cannot("take on the settings"),
    };
    decide().or_log("find out who has changed the settings");
}

/// A change that may be a session's counts as one if it has left no settings to obey.
fn is_a_sessions_change(gate: &Gate) -> Result<bool> {
    let (project, since) = (&gate.project, trust::kept_at(&gate.project.root));
    let Some(history) = gate.history_if_any()? else { return Ok(false) };
    let now = Config::bytes_in(&project.root).ok().flatten();
    let is_unusable = now.as_ref().is_none_or(|bytes| Config::parse(bytes).is_err());
    let now = now.map(|bytes| project.content(bytes, crate::base::Mode::of_new_file()).version);
    for (_, record) in
        history.walk(history.head()?)?.take(MAX_REVISIONS).flatten().take_while(|(_, it)| it.time >= since)
    {
        if let Some(file) = record.files.iter().find(|file| file.path.as_str() == CONFIG_FILE) {
            let is_as_left = file.after.filter(|it| !it.mode.is_symlink()).is_none_or(|it| Some(it.version) == now);
            let is_as_left = is_as_left && (file.after.is_some() || now.is_none());
            return Ok(is_as_left
                && matches!(record.kind, Kind::Shell | Kind::Edit)
                && (is_unusable || !record.is_uncertain()));
        }
    }
    // Git ignores it.
    let events = Vault::read(&history).events;
    let last = events.iter().rfind(|event| event.time >= since && event.files.iter().any(|it| it.path == CONFIG_FILE));
    Ok(last.and_then(|event| event.by.as_ref()).is_some_and(|by| by.is_certain || is_unusable))
}
