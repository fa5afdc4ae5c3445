//! `setup`, and what `doctor` finds of the hosts, in words.

use serde_json::json;

use super::setup::row;
use super::{Frontend, Layout, Outcome, Render};
use crate::base::Code;
use crate::commands::setup::hosts::{Action, HostState, codex_limits};
use crate::commands::setup::{Examination, Settings};
use crate::record::host::{Host, Scope};
use crate::repo::project::CONFIG_FILE;

impl Render for Settings {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            Settings::Written { action, names, applied, is_changed, afterwards, lacks_config, warnings } => {
                let (message, next) = match (action, is_changed) {
                    (Action::Add, true) => (format!("set up {names}"), Some(*afterwards)),
                    (Action::Add, false) => (format!("already set up: {names}"), Some(*afterwards)),
                    (Action::Remove, true) => (format!("took editgate out of {names}"), Some("The history stays.")),
                    (Action::Remove, false) => (format!("nothing to take out of {names}"), None),
                };
                let code = if *is_changed { Code::Ok } else { Code::Unchanged };
                let outcome = applied.as_ref().map_or(Outcome::new(code, ""), |applied| applied.render(to));
                let advice =
                    format!("There is no {CONFIG_FILE}, so no verifier. `editgate init --stepwise` writes one.");
                Outcome { message, write_applied: *is_changed, ..outcome }
                    .texts(next)
                    .texts((*lacks_config && *action == Action::Add).then_some(advice))
                    .with_reports(&[], warnings)
            }
            Settings::Shown(files) => {
                let heading = |name| if files.len() > 1 { format!("==> {name} <==\n") } else { String::new() };
                Outcome { layout: Layout::BodyOnly, ..Outcome::new(Code::DryRun, "nothing was written") }
                    .texts(files.iter().map(|(name, _, text)| heading(name) + text))
                    .with_files(files.iter().filter_map(|(_, change, _)| change.as_ref()))
            }
        }
    }
}

pub(super) fn examined(mut outcome: Outcome, examination: &Examination) -> Outcome {
    let mut fields = Vec::new();
    for HostState { host, scopes, has_fired, afterwards } in &examination.hosts {
        let (name, title) = (host.conventions().name, host.conventions().title);
        let places = scopes.iter().map(|(scope, _)| match scope {
            Scope::Project => "for this project",
            Scope::User => "for all projects",
            Scope::Plugin => "by its plugin",
        });
        let place = match scopes.is_empty() {
            true => "not set up by `editgate setup`".to_owned(),
            false => format!("set up {}", places.collect::<Vec<_>>().join(" and ")),
        };
        let fired = if *has_fired { "have fired here" } else { "have never fired here" };
        outcome = outcome.text(row("host", &format!("{name}: {place}; its hooks {fired}")));
        if !has_fired {
            let message =
                format!("the hooks of {title} have never fired here. If you have used it since: {afterwards}");
            outcome = outcome.warn("hooks_never_fired", message);
        } else if *host == Host::Codex {
            outcome = outcome.text(row("", codex_limits!()));
        }
        for (scope, _) in scopes.iter().filter(|(_, is_current)| !is_current) {
            let flag = if *scope == Scope::User { " --user" } else { "" };
            let message =
                format!("the entries for {title} are incomplete or unreadable. Run `editgate setup {name}{flag}`.");
            outcome = outcome.warn("setup_outdated", message);
        }
        let is_root_only = matches!((host, &scopes[..]), (Host::Claude | Host::Gemini, [(Scope::Project, _)]));
        if is_root_only && examination.is_in_subdirectory {
            let message = format!(
                "{title} loads no hooks if it is started in this directory. Start it in the project's root, or run `editgate \
                 setup {name} --user`."
            );
            outcome = outcome.warn("hooks_need_root", message);
        }
        fields.push(
            json!({"host": name, "scopes": Vec::from_iter(scopes.iter().map(|(scope, _)| scope)), "fired": has_fired}),
        );
    }
    outcome.with_reports(&[], &examination.obstacles).field("hosts", fields)
}
