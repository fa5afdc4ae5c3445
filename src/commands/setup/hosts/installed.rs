//! What the hosts' settings say now: for a hook's deadline, for `doctor`, and for the warnings of `setup`.

use std::path::Path;
use std::time::Duration;

use super::hooks::{Hooks, TIMEOUT};
use super::{Action, SettingsFile, agents, found, json};
use crate::base::Notice;
use crate::content::text::Document;
use crate::record::calls::Calls;
use crate::record::host::{Host, Scope};
use crate::repo::history::History;
use crate::repo::project::Project;

pub(crate) const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// A host that is set up, or whose hooks have fired.
pub(crate) struct HostState {
    pub host: Host,
    /// Where it is set up, each with whether `setup` would leave that as it is.
    pub scopes: Vec<(Scope, bool)>,
    pub has_fired: bool,
    /// What has to happen before its hooks fire.
    pub afterwards: &'static str,
}

/// How long the settings that hold the gate's hook let it take on `event`, if they say.
pub(crate) fn configured_timeout(
    root: &Path,
    (host, scope): (Host, Scope),
    event: &str,
    tool: Option<&str>,
) -> Option<Duration> {
    if scope == Scope::Plugin || host == Host::Opencode {
        return Some(TIMEOUT);
    }
    let (hooks, handlers) =
        (Hooks { host, scope }, settings_in(&root.join(&agents::files(host, scope)[0].path))?.handlers().ok()?);
    // A host that runs another's hooks has its own names for their events and tools.
    let handler = hooks
        .own(&handlers, event, tool)
        .or_else(|| handlers.iter().find(|it| hooks.is_own(it) && it.event != event))?;
    let seconds = handler.field(hooks.timeout_field()).as_f64()? * host.conventions().timeout_unit.as_secs_f64();
    Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero())
}

pub(crate) fn examine(project: &Project) -> Vec<HostState> {
    let fired = Calls::read(&History::path_of(project)).hosts;
    let state = |host: Host| {
        let is_current = |scope: Scope| {
            let files = agents::files(host, scope);
            let texts =
                Vec::from_iter(files.iter().map(|file| text_of(&project.root.join(&file.path)).unwrap_or_default()));
            let has_hooks = |text: &str| match json::Settings::parse(text).and_then(|it| it.handlers()) {
                Ok(handlers) => handlers.iter().any(|it| Hooks { host, scope }.is_own(it)),
                Err(_) => host.conventions().is_own_command(&text.replace('"', " ")),
            };
            let stays = |action| {
                let stays = |(file, text): (&SettingsFile, &String)| {
                    file.amend(text, action).map(|new| new.lines().eq(text.lines())).unwrap_or(action == Action::Remove)
                };
                files.iter().zip(&texts).all(stays)
            };
            let has_local_hooks = || {
                let text = text_of(&project.root.join(LOCAL_SETTINGS));
                (host, scope) == (Host::Claude, Scope::Project) && text.is_some_and(|text| has_hooks(&text))
            };
            (has_hooks(&texts[0]) || !stays(Action::Remove))
                .then(|| stays(Action::Add))
                .or(has_local_hooks().then_some(true))
        };
        let scopes = [Scope::Project, Scope::User].into_iter().filter_map(|scope| Some((scope, is_current(scope)?)));
        let mut scopes: Vec<_> = scopes.collect();
        scopes.extend((host == Host::Claude && has_plugin(&project.root)).then_some((Scope::Plugin, true)));
        let afterwards = agents::afterwards(host, scopes.last().map_or(Scope::Project, |(scope, _)| *scope));
        HostState { host, scopes, has_fired: fired.contains(&host), afterwards }
    };
    Host::ALL.into_iter().map(state).filter(|state| state.has_fired || !state.scopes.is_empty()).collect()
}

/// The hosts that are set up to run editgate in the project, each with every place where it is.
pub(crate) fn set_up_in(project: &Project) -> Vec<(Host, Scope)> {
    let places = |state: HostState| state.scopes.into_iter().map(move |(scope, _)| (state.host, scope));
    examine(project).into_iter().flat_map(places).collect()
}

/// What keeps the hooks of a host that is set up from running. `host` is `None` for pre-commit.
pub(crate) fn obstacles(host: Option<Host>, root: Option<&Path>) -> Vec<Notice> {
    let mut warnings = Vec::new();
    let flag = |file: std::path::PathBuf| {
        Some((settings_in(&root.unwrap_or(Path::new("/")).join(&file))?.flag("disableAllHooks")?, file))
    };
    if let Some((true, file)) = claude_settings(root.is_some()).filter(|_| host == Some(Host::Claude)).find_map(flag) {
        warnings.push(Notice::HooksDisabled(file));
    }
    if !found::is_on_path("editgate") {
        warnings.push(Notice::NotOnPath);
    }
    warnings
}

/// Claude Code's files. The first that has a setting overrides the others.
fn claude_settings(is_in_project: bool) -> impl Iterator<Item = std::path::PathBuf> {
    let [of_project, of_user] =
        [Scope::Project, Scope::User].map(|scope| agents::files(Host::Claude, scope).remove(0).path);
    [LOCAL_SETTINGS.into(), of_project].into_iter().filter(move |_| is_in_project).chain([of_user])
}

fn has_plugin(root: &Path) -> bool {
    claude_settings(true).find_map(|file| settings_in(&root.join(file))?.is_plugin_enabled()).unwrap_or(false)
}

fn settings_in(file: &Path) -> Option<json::Settings> {
    json::Settings::parse(&text_of(file)?).ok()
}

fn text_of(file: &Path) -> Option<String> {
    let bytes = std::fs::read(Some(file).filter(|file| file.is_file())?).ok()?;
    Some(Document::decode("", &bytes, None).ok()?.into_text().into_owned())
}
