//! The commands that change files as a caller spells out: edits and patches, transactions, and `run`.

mod run;
mod transaction;

pub(crate) use run::run;
pub(crate) use transaction::{TransactionReport, commit, land_held, transaction};

use crate::base::{ChangeError, Recovery, Result};
use crate::commands::promote::{self, Promoted};
use crate::commands::recovery;
use crate::content::request::{ChangeRequest, Keyed};
use crate::gate::{self, Applied, ChangeContext, Gate, InTransaction, Plan, Planner, Status};

/// The result of any command that changes files.
#[derive(Debug)]
pub(crate) struct Changed {
    pub applied: Applied,
    /// What `autocommit` made of it.
    pub commit: Option<Result<Promoted>>,
    pub recovery: Option<Recovery>,
    /// What the command of `run` printed.
    pub output: Option<String>,
    /// The files and refs that have come back from the vault, or that would in a dry run.
    pub brought_back: Vec<String>,
    pub is_dry_run: bool,
}

impl From<Applied> for Changed {
    fn from(applied: Applied) -> Changed {
        Changed { applied, commit: None, recovery: None, output: None, brought_back: Vec::new(), is_dry_run: false }
    }
}

pub(crate) fn change(gate: &Gate, request: &ChangeRequest) -> Result<Changed> {
    if request.operations.is_empty() {
        return Err(ChangeError::NoOperations.into());
    }
    recovery::with_recovery(gate, request, |gate, ChangeRequest { operations, options }| {
        let key = gate::key_for(gate, options, Keyed::Change(operations))?;
        submit(gate, ChangeContext { options, key, in_transaction: InTransaction::Join, stage: None }, |planner| {
            let mut draft = planner.draft();
            draft.apply_all(operations)?;
            draft.finish()
        })
    })
}

/// [`gate::execute`], and then `autocommit`, which needs the locks free for git's hooks.
pub(crate) fn submit<'a>(
    gate: &'a Gate,
    context: ChangeContext<'a>,
    mut make_plan: impl FnMut(&Planner<'_>) -> Result<Plan>,
) -> Result<Changed> {
    let applied = gate::execute(gate, context, &mut make_plan)?;
    let has_landed = matches!(applied.status, Status::Landed(_)) && !applied.is_replay;
    Ok(Changed { commit: has_landed.then(|| promote::autocommit(gate, &applied.record)).flatten(), ..applied.into() })
}
