//! The events around a prompt and a shell command. Whatever goes wrong in them, the agent goes on.

use std::path::Path;

use super::Handler;
use super::event::Moment;
use crate::base::{Error, NOT_RECORDED, Notice, digest};
use crate::front::render::{Frontend, Render, about_a_command, about_a_turn};
use crate::gate::Caller;
use crate::record::{shell, turn};
use crate::repo::project::{Config, Project};
use crate::verify::stage;

impl Handler<'_> {
    pub(super) fn around(&mut self, step: Moment) {
        let (caller, event) = (&self.caller, self.event);
        for project in self.projects.iter().filter(|project| !stage::is_inside(project)) {
            let config = if step == Moment::AfterCommand { Config::before_command } else { Config::load };
            let answer = caller.ask_in(Project::discover_with(&project.cwd, config), |gate| match step {
                Moment::BeforeCommand => shell::begin(gate, &event.command()).map(|()| Vec::new()),
                Moment::AfterCommand => shell::end(gate, &event.command()).map(|recorded| about_a_command(&recorded)),
                _ => turn::begin(gate, event.rest["prompt"].as_str()).map(|begun| about_a_turn(&begun)),
            });
            self.news.for_user.extend(answer.warnings);
            match answer.result {
                Ok(warnings) => self.news.for_agent.extend(warnings),
                Err(error) => self.news.for_user.extend(failure(caller, &project.root, &error)),
            }
        }
    }
}

/// A session is told once of each kind of failure. That is noted outside the history, which may be what is failing.
pub(super) fn failure(caller: &Caller, root: &Path, error: &Error) -> Option<Notice> {
    let name = format!("editgate-told-{}", digest(format!("{} {} {}", root.display(), caller.session, error.code())));
    let told = std::fs::File::create_new(std::env::temp_dir().join(name));
    let why = error.render(Frontend::Shell).content();
    let message = format!("while this lasts, shell commands are not recorded and cannot be undone: {}", why.trim_end());
    (!told.is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists))
        .then(|| Notice::worded(NOT_RECORDED, message))
}
