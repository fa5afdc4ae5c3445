//! The events around a prompt and a shell command. Whatever goes wrong in them, the agent goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde_json::Value;

use super::{Event, Reply, Step, passing, projects_around};
use crate::error::{Error, Result};
use crate::gate::Caller;
use crate::history::digest;
use crate::hooks::host::Conventions;
use crate::project::{Config, Project};
use crate::render::{Frontend, Render, about_a_command, about_a_turn};
use crate::report::Warning;
use crate::shell::{self, Command, NOT_RECORDED};
use crate::{stage, turn};

pub(super) fn answer(caller: &Caller, host: &Conventions, event: &Event, step: Step) -> Reply {
    let (mut for_user, mut for_agent) = (Vec::new(), Vec::new());
    let run = || {
        for project in projects_around(host, &event.directory(caller)?)?.iter().filter(|it| !stage::is_inside(it)) {
            let config = if step == Step::AfterCommand { Config::before_command } else { Config::load };
            let answer = caller.ask_in(Project::discover_with(&project.cwd, config), |gate| match step {
                Step::BeforeCommand => shell::begin(gate, &event.command()).map(|()| Vec::new()),
                Step::AfterCommand => shell::end(gate, &event.command()).map(|recorded| about_a_command(&recorded)),
                _ => turn::begin(gate, event.prompt.as_str()).map(|begun| about_a_turn(&begun)),
            });
            for_user.extend(answer.warnings);
            match answer.result {
                Ok(warnings) => for_agent.extend(warnings),
                Err(error) => for_user.extend(failure(caller, &project.root, &error)),
            }
        }
        Result::Ok(())
    };
    if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(run)) {
        for_user.extend(failure(caller, &caller.directory, &error));
    }
    Reply::Pass(passing(event, &for_user, &for_agent))
}

/// A session is told once of each kind of failure. That is noted outside the history, which may be what is failing.
fn failure(caller: &Caller, root: &Path, error: &Error) -> Option<Warning> {
    let name = format!("editgate-told-{}", digest(format!("{} {} {}", root.display(), caller.session, error.code())));
    let told = std::fs::File::create_new(std::env::temp_dir().join(name));
    let why = error.render(Frontend::Shell).content();
    let message = format!("while this lasts, shell commands are not recorded and cannot be undone: {}", why.trim_end());
    (!told.is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists))
        .then(|| Warning::new(NOT_RECORDED, message))
}

impl Event {
    fn command(&self) -> Command {
        let text = match &self.tool_input["command"] {
            Value::String(text) => text.clone(),
            Value::Array(words) => words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
            _ => String::new(),
        };
        Command { id: self.tool_use_id.clone().unwrap_or_else(|| digest(&text)), text, process: None }
    }
}
