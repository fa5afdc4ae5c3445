//! Answering one JSON request, for `call`, for the MCP server, and for programs that link the library.

use serde_json::Value;

use super::call::Call;
use super::once::untrusted;
use super::operation::Request;
use crate::base::{Error, Result, SessionId};
use crate::commands::{change, read, revert, review, verify};
use crate::front::render::{Frontend, Outcome, Render};
use crate::gate::{Caller, Gate};
use crate::record::calls::Command;
use crate::record::{checkpoint, turn};

/// Whether a request may name a session of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SessionChoice {
    Fixed,
    PerRequest,
}

pub(crate) fn answer(caller: &Caller, sessions: SessionChoice, request: Value) -> Outcome {
    let id = request.get("id").cloned();
    echoing(Call::parse(request).map_or_else(Outcome::from, |call| perform(caller, sessions, call)), id)
}

pub(super) fn perform(caller: &Caller, sessions: SessionChoice, call: Call) -> Outcome {
    let session = call.session.map_or_else(|| caller.session.clone(), SessionId::new);
    if sessions == SessionChoice::Fixed && session != caller.session {
        let message = format!("\"session\" cannot be chosen: every request here is of session {}", caller.session);
        return Error::bad_request(message, "Repeat it without \"session\".").into();
    }
    let (caller, command) = (Caller { session, ..caller.clone() }, |gate: &Gate| {
        untrusted(&gate.project, &gate.session).into_iter().for_each(|notice| gate.warn(notice));
        ask(gate, &call.request, call.omits_diff)
    });
    let answer = caller.ask(command);
    answer.render(Frontend::Json)
}

fn ask(gate: &Gate, request: &Request, omits_diff: bool) -> Result<Box<dyn Render>> {
    Ok(match request {
        Request::Read(request) => Box::new(read::read(gate, request)?),
        Request::Change(request) => {
            let mut changed = change::change(gate, request)?;
            if omits_diff && changed.applied.is_as_asked() {
                changed.applied.diff.text.clear();
            }
            Box::new(changed)
        }
        Request::Verify => Box::new(verify::verify(gate)?),
        Request::Status => Box::new(review::status(gate)?),
        Request::Log(request) => Box::new(review::log(gate, request)?),
        Request::Show(rev) => Box::new(review::show(gate, rev, false)?),
        Request::Diff(request) => Box::new(review::diff(gate, request)?),
        Request::Blame(path) => Box::new(review::blame(gate, path)?),
        Request::Undo(request) => Box::new(revert::undo(gate, request)?),
        Request::Restore(request) => Box::new(revert::restore(gate, request)?),
        Request::Checkpoint(name) => Box::new(checkpoint::add(gate, name)?),
        Request::Checkpoints => Box::new(checkpoint::list(gate)?),
        Request::Turn(label) => Box::new(turn::begin(gate, label.as_deref(), Command::is_in_background)?),
        Request::Turns(request) => Box::new(review::turns(gate, request)?),
        Request::Tx(action) => Box::new(change::transaction(gate, action)?),
    })
}

pub(super) fn echoing(outcome: Outcome, id: Option<Value>) -> Outcome {
    if let Some(id) = id { outcome.field("id", id) } else { outcome }
}
