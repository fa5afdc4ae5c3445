//! A request to change files: onto the road, or into the session's open transaction.

use super::Gate;
use super::plan::{Draft, Planned};
use super::road::Trip;
use crate::history::{History, Key};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::request::{ChangeRequest, Keyed, Operation};

impl Gate {
    pub fn change(&self, request: &ChangeRequest) -> Result<Outcome> {
        if request.operations.is_empty() {
            return Err(Error::bad_request("the request has no operations", "Give at least one change to make."));
        }
        match self.send(request) {
            Err(stale) if stale.code() == Code::Stale => self.recover(request, stale, Gate::send),
            result => result,
        }
    }

    fn send(&self, request: &ChangeRequest) -> Result<Outcome> {
        let key = self.key_for(&request.options, Keyed::Change(&request.operations))?;
        let trip = Trip { options: &request.options, key: key.clone(), stage: None };
        self.travel(trip, |history| self.plan_change(history, request, key.as_ref()))
    }

    fn plan_change(&self, history: &History, request: &ChangeRequest, key: Option<&Key>) -> Result<Planned> {
        let open = history.session(&self.session).transaction()?;
        if let Some(first) = self.replay_held(history, open.as_ref(), key)? {
            return Ok(first.into());
        }
        let mut draft = Draft::new(self, history, &request.options, open.as_ref());
        draft.apply_all(&request.operations)?;
        let mut plan = draft.finish()?;
        plan.ignores_versions = request.options.expect.is_empty()
            && request.operations.iter().all(|operation| matches!(operation, Operation::Append { .. }));
        match open {
            Some(open) => self.hold(history, open, plan, &request.options, key),
            None => Ok(plan.checked(&self.project, &request.options)?.into()),
        }
    }
}
