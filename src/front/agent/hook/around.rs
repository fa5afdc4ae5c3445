//! The events around a prompt and a shell command. Whatever goes wrong in them, the agent goes on.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Handler;
use super::event::Moment;
use crate::base::stored::stored;
use crate::base::{Error, NOT_RECORDED, Notice, OrLog, Result, is_under};
use crate::content::command::GitAction;
use crate::front::agent::once;
use crate::front::render::{Frontend, Render, about_a_command, about_a_turn};
use crate::gate::{Caller, Gate};
use crate::record::calls::{Call, Calls, End};
use crate::record::commits::foreign_work;
use crate::record::hooks::judge_command;
use crate::record::shell::{self, Recorded};
use crate::record::timeline::Occasion;
use crate::record::turn;
use crate::repo::history::History;

/// The host's id of the prompt that began the session's turn.
#[derive(PartialEq, Serialize, Deserialize)]
struct PromptId(String);

stored!(PromptId, "prompt 1");

impl Handler<'_> {
    /// Gives what the agent is to know.
    pub(super) fn around(
        &mut self,
        gate: &Gate,
        history: &History,
        moment: Moment,
        is_visited: bool,
    ) -> Result<Vec<Notice>> {
        let (event, call) = (self.event, &self.call);
        let recorded = match moment {
            Moment::BeforeCommand => shell::begin(gate, history, call, self.command.clone())?,
            Moment::AfterCommand => {
                // Its start may have been announced in any of the work trees.
                let stand_in = self.is_unannounced.then(|| self.command.clone());
                let recorded =
                    shell::end(gate, history, call, &event.ending(call.began_ms), (&event.text(), stand_in))?;
                self.has_found_call |= recorded.is_some();
                recorded.unwrap_or_default()
            }
            Moment::TaskEnded => {
                let has_ended = |call: &Call| {
                    is_under(call.session.as_str(), gate.session.as_str())
                        && event.ended_calls().any(|id| call.id.as_deref() == Some(id))
                };
                let end = |calls: &mut Calls| {
                    calls
                        .commands_of(has_ended)
                        .map(|it| it.end = Some(End { at_ms: call.began_ms, is_reported: true }))
                        .count()
                };
                match Calls::update(history, end)? {
                    0 => return Ok(Vec::new()),
                    _ => shell::catch_up(gate, history)?,
                }
            }
            Moment::Prompt if !is_visited => return self.prompt(gate, history),
            _ => shell::pause(
                gate,
                history,
                if moment == Moment::Stop { Occasion::Stop } else { Occasion::Start },
                |command| event.goes_on(command),
            )?,
        };
        let mut more = Vec::new();
        if moment == Moment::AfterCommand {
            let is_committing = self.command.reading.git.iter().any(|step| step.action == GitAction::Commit);
            let foreign =
                is_committing.then(|| foreign_work(gate, history, &recorded.commits).or_log("look at a commit"));
            more.extend(foreign.flatten().into_iter().flatten());
            more.iter().for_each(|warning| gate.warn(warning.clone()));
            if !recorded.revisions.is_empty() && !gate.project.config.verify.is_empty() {
                let in_time = self.in_time(&gate.project).control.deadline.map_or(gate.clone(), |it| gate.until(it));
                more.extend(
                    judge_command(&in_time, history, &recorded.revisions)
                        .or_log("verify a command")
                        .into_iter()
                        .flatten(),
                );
            }
        }
        let for_good = recorded.warnings.iter().filter(|warning| {
            matches!(warning, Notice::Lost(_) | Notice::KeptCopies { is_certain: false, .. }) && moment != Moment::Stop
        });
        for_good.for_each(|warning| gate.warn(warning.clone()));
        let elsewhere = Some(gate.project.root.clone()).filter(|root| *root != self.call.root);
        Ok([about_a_command(&Recorded { elsewhere, ..recorded }), more].concat())
    }

    /// A message that is typed while the agent works has the id of the prompt that it is working on.
    fn prompt(&self, gate: &Gate, history: &History) -> Result<Vec<Notice>> {
        let id = self.event.rest["prompt_id"].as_str().map(|id| PromptId(id.to_owned()));
        if id.is_some() && history.session(&gate.session).note("prompt") == id {
            return Ok(Vec::new());
        }
        id.iter().try_for_each(|id| gate.lock(history)?.session_writer(&gate.session).set_note("prompt", id))?;
        Ok(about_a_turn(&turn::begin(gate, self.event.rest["prompt"].as_str(), |command| self.event.goes_on(command))?))
    }
}

/// A session is told once of each kind of failure.
pub(super) fn failure(caller: &Caller, root: &Path, error: &Error) -> Option<Notice> {
    let why = error.render(Frontend::Shell).content();
    let message = format!("while this lasts, shell commands are not recorded and cannot be undone: {}", why.trim_end());
    once::is_news(&caller.session, root, error.code().name()).then(|| Notice::worded(NOT_RECORDED, message))
}
