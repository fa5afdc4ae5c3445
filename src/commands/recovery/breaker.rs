//! `breaker` and `incidents`.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::base::{HistoryError, RecoveryOutcome, Result, now};
use crate::gate::Gate;
use crate::gate::incident::{self, Breaker, Incident, Review};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::project::config::RecoveryMode;

pub(crate) struct BreakerStatus {
    pub breaker: Breaker,
    pub mode: RecoveryMode,
    pub cooling_for: Duration,
    pub shadow: BTreeMap<RecoveryOutcome, u64>,
}

pub(crate) struct Reset(pub BreakerStatus);

pub(crate) struct Incidents(pub Vec<Incident>);

impl BreakerStatus {
    pub fn of(project: &Project, history: Option<&History>) -> Result<BreakerStatus> {
        let (breaker, rule) = (history.map(incident::load).transpose()?.unwrap_or_default(), &project.config.recovery);
        let (cooling_for, shadow) = (breaker.cooling_for(rule.cooldown, now()), history.map(incident::shadow_outcomes));
        Ok(BreakerStatus { breaker, mode: rule.mode, cooling_for, shadow: shadow.unwrap_or_default() })
    }
}

pub(crate) fn breaker_status(gate: &Gate) -> Result<BreakerStatus> {
    BreakerStatus::of(&gate.project, gate.history_if_any()?.as_ref())
}

pub(crate) fn incidents(gate: &Gate) -> Result<Incidents> {
    Ok(Incidents(breaker_status(gate)?.breaker.incidents))
}

pub(crate) fn reset_breaker(gate: &Gate, reviewed_by: &str, force: bool) -> Result<Reset> {
    gate.refuse_inside_the_stage()?;
    if reviewed_by.trim().is_empty() {
        return Err(HistoryError::NoReviewer.into());
    }
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    let BreakerStatus { breaker, cooling_for: left, .. } = BreakerStatus::of(&gate.project, Some(&locked))?;
    if let Some(opened) = breaker.opened.filter(|_| !force && !left.is_zero()) {
        return Err(HistoryError::CoolingDown { opened: opened.time, left }.into());
    }
    incident::update(&locked, drop, |breaker| {
        breaker.reset(Review { time: now(), by: reviewed_by.to_owned() });
        Vec::new()
    })?;
    BreakerStatus::of(&gate.project, Some(&locked)).map(Reset)
}
