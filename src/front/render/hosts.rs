//! `setup`, `uninstall`, and what `doctor` finds of the hosts, in words.

mod settings;
mod uninstall;

use serde_json::json;

use super::Outcome;
use super::setup::row;
use crate::commands::setup::Examination;
use crate::commands::setup::hosts::{HostState, codex_limits};
use crate::record::host::{Host, Scope};

const COLUMNS: usize = 79;

/// `text` after `lead`, in lines that fit a terminal and hang under the first. A `command` stays on one line.
fn wrapped(lead: &str, text: &str) -> String {
    let mut is_quoted = false;
    let words = text.split(|character| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    });
    let (indent, mut lines) = (lead.chars().count(), Vec::<String>::new());
    for word in words {
        match lines.last_mut().filter(|line| indent + line.chars().count() + word.chars().count() < COLUMNS) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lead.to_owned() + &lines.join(&format!("\n{:indent$}", ""))
}

fn labelled(label: &str, text: &str) -> String {
    wrapped(&format!("  {label:<10}"), text)
}

/// That a host goes on running editgate here, and how to end that.
fn still_set_up((host, scope): &(Host, Scope)) -> String {
    let (name, title) = (host.conventions().name, host.conventions().title);
    let (place, way) = match scope {
        Scope::Project => ("for this project", format!("run `editgate setup {name} --remove`")),
        Scope::User => ("for all your projects", format!("run `editgate setup {name} --user --remove`")),
        Scope::Plugin => ("by its plugin", "disable the plugin under /plugin".to_owned()),
    };
    format!("{title} still runs editgate here, since it is set up {place}. To end that, {way}.")
}

fn places_in_json(places: &[(Host, Scope)]) -> Vec<serde_json::Value> {
    places.iter().map(|(host, scope)| json!({"host": host, "scope": scope})).collect()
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
    if examination.hosts.is_empty() {
        outcome =
            outcome.warn("no_agent", "no agent is set up here, so none is checked or recorded. Run `editgate setup`.");
    }
    outcome.with_reports(&[], &examination.obstacles).field("hosts", fields)
}
