//! `setup` in words. Whatever it sets up, they fit one screen.

use super::{labelled, places_in_json, still_set_up, wrapped};
use crate::base::Code;
use crate::base::words::{count, listed};
use crate::commands::setup::hosts::{Action, first_step};
use crate::commands::setup::{AllSettings, Choice, Initialised, Preview, Settings, Written};
use crate::front::render::{Frontend, Layout, Outcome, Render};
use crate::repo::project::CONFIG_FILE;

const AFTER_A_PROMPT: &str = "Give your agent a prompt, then run `editgate status`.";

impl Render for Settings {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            Settings::Written(written) => one_host(written, to),
            Settings::Shown(files) => {
                let heading = |name| if files.len() > 1 { format!("==> {name} <==\n") } else { String::new() };
                Outcome { layout: Layout::BodyOnly, ..Outcome::new(Code::DryRun, "nothing was written") }
                    .texts(files.iter().map(|file| heading(&file.name) + &file.text))
                    .with_files(files.iter().filter_map(|file| file.change.as_ref()))
            }
        }
    }
}

fn one_host(written: &Written, to: Frontend<'_>) -> Outcome {
    let Written { request, names, applied, is_changed, afterwards, lacks_config, elsewhere, warnings, .. } = written;
    let (message, rest) = match (request.action, is_changed) {
        (Action::Add, true) => (format!("set up {names}"), Some(*afterwards)),
        (Action::Add, false) => (format!("already set up: {names}"), Some(*afterwards)),
        (Action::Remove, true) => (format!("took editgate out of {names}"), Some("The history stays.")),
        (Action::Remove, false) => (format!("nothing to take out of {names}"), None),
    };
    let code = if *is_changed { Code::Ok } else { Code::Unchanged };
    let outcome = applied.as_ref().map_or(Outcome::new(code, ""), |applied| applied.render(to));
    let next_action = match request.action {
        Action::Add if *lacks_config => Some("No checks run yet. Run `editgate init --stepwise` to choose some."),
        Action::Add => request.target.host().map(|_| AFTER_A_PROMPT),
        Action::Remove => None,
    };
    Outcome {
        message,
        write_applied: *is_changed,
        body: Vec::new(),
        next_action: next_action.map(Into::into),
        ..outcome
    }
    .texts(rest.map(|text| wrapped("", text)))
    .texts(elsewhere.iter().map(|place| wrapped("", &still_set_up(place))))
    .field("still_set_up", places_in_json(elsewhere))
    .with_reports(&[], warnings)
}

impl Render for AllSettings {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let (mut written, mut previews) = (Vec::new(), Vec::new());
        for settings in &self.hosts {
            match settings {
                Settings::Written(one) => written.extend(one.request.target.host().map(|host| (host, one))),
                Settings::Shown(files) => previews.extend(files),
            }
        }
        if self.only_prints {
            return as_a_diff(&previews);
        }
        let elsewhere = Vec::from_iter(written.iter().flat_map(|(_, one)| one.elsewhere.clone()));
        let is_changed = self.config.is_some() || written.iter().any(|(_, one)| one.is_changed);
        let mut outcome = Outcome::new(if is_changed { Code::Ok } else { Code::Unchanged }, "");
        if let Some(config) = &self.config {
            let whole = config.render(to);
            outcome = Outcome { files: whole.files, verifiers: whole.verifiers, ..outcome }.texts(checks(config));
        }
        for (_, one) in &written {
            let own = one_host(one, to);
            outcome.rev = own.rev.or(outcome.rev);
            outcome.files.extend(own.files);
            let is_new = |it: &&_| !outcome.warnings.iter().any(|told| told.to_string() == ToString::to_string(*it));
            outcome.warnings.extend(Vec::from_iter(own.warnings.iter().filter(is_new).cloned()));
        }
        written.retain(|(_, one)| self.action == Action::Add || one.is_changed);
        let agents = match &written[..] {
            [(host, _)] => host.conventions().title.to_owned(),
            several => count(several.len(), "agent"),
        };
        let message = match (self.action, written.is_empty()) {
            (Action::Add, true) => "found no agent to set up".to_owned(),
            (Action::Add, false) if is_changed => format!("set up editgate for {agents}"),
            (Action::Add, false) => format!("editgate is already set up for {agents}"),
            (Action::Remove, true) => "nothing to take out of any agent's settings".to_owned(),
            (Action::Remove, false) => format!("took editgate out of the settings of {agents}"),
        };
        outcome = Outcome { message, write_applied: is_changed, ..outcome }
            .texts(written.iter().map(|(host, one)| labelled(host.conventions().name, &one.names)))
            .texts(elsewhere.iter().map(|place| wrapped("", &still_set_up(place))))
            .field("hosts", Vec::from_iter(written.iter().map(|(host, _)| host)))
            .field("still_set_up", places_in_json(&elsewhere));
        let steps = Vec::from_iter(written.iter().filter_map(|(host, one)| {
            first_step(*host, one.scope).map(|step| labelled(host.conventions().name, step))
        }));
        let restart =
            if written.len() == 1 { format!("\nRestart {agents}") } else { "\nRestart each agent".to_owned() };
        match self.action {
            Action::Remove => outcome,
            Action::Add if written.is_empty() => outcome
                .text("It knows claude, codex, gemini, cursor, copilot and opencode.")
                .next("Name yours, as in `editgate setup claude`."),
            Action::Add if steps.is_empty() => outcome.text(restart + ".").next(AFTER_A_PROMPT),
            Action::Add => outcome.text(restart + ", and:").texts(steps).next(AFTER_A_PROMPT),
        }
    }
}

fn as_a_diff(files: &[&Preview]) -> Outcome {
    let changed = Vec::from_iter(files.iter().filter(|file| !file.diff.is_empty()));
    let message = match changed.len() {
        0 => "no agent's settings would change".to_owned(),
        number => format!("would change {}; nothing was written", count(number, "file")),
    };
    Outcome { is_uncut: true, ..Outcome::new(Code::DryRun, message) }
        .diff(&String::from_iter(changed.iter().map(|file| file.diff.as_str())))
        .with_files(files.iter().filter_map(|file| file.change.as_ref()))
}

/// What `init` says at length, in a few rows.
fn checks(config: &Initialised) -> Vec<String> {
    let names = |is_wanted: fn(&Choice) -> bool, most| {
        let wanted = Vec::from_iter(config.choices.iter().filter(|choice| is_wanted(choice)));
        Some(listed(wanted.iter().map(|choice| &choice.proposal.name), most)).filter(|names| !names.is_empty())
    };
    let first = match names(Choice::is_active, 6) {
        Some(active) => format!("wrote {CONFIG_FILE} with {active}"),
        None => format!("wrote {CONFIG_FILE} with none; add yours there"),
    };
    let missing = listed(config.missing.keys(), 3);
    let more = [
        names(|choice| !choice.is_active(), 3).map(|off| format!("off: {off} (the file says why)")),
        names(|choice| choice.is_active() && choice.proof.gap.is_some(), 3)
            .map(|partial| format!("incomplete: {partial} (`editgate doctor` says why)")),
        (!missing.is_empty()).then(|| format!("not installed, so left out: {missing}")),
        (!config.left_out.is_empty()).then(|| format!("left out: {}", listed(config.left_out.iter(), 1))),
    ];
    [labelled("checks", &first)].into_iter().chain(more.iter().flatten().map(|text| labelled("", text))).collect()
}
