//! `trust`: the person agrees to the project's settings as they are.

use crate::base::OrLog;
use crate::base::{IoContext, ProjectError, Result};
use crate::record::calls::is_in_agents_shell;
use crate::repo::project::{Config, Project, trust};

/// The commands that the settings run. `None` if there are no settings.
pub(crate) struct Trusted(pub Option<Vec<String>>);

/// For `init` and `setup`. An agent's change to the settings stays overruled.
pub(crate) fn trust_if_by_the_person(project: &Project) {
    if !is_in_agents_shell() {
        trust::trust(&project.root).or_log("note that the project is trusted");
    }
}

pub(crate) fn trust(project: &Project) -> Result<Trusted> {
    if is_in_agents_shell() {
        return Err(ProjectError::OnlyThePerson("trust").into());
    }
    let config = Config::bytes_in(&project.root)?.map(|bytes| Config::parse(&bytes)).transpose()?;
    trust::trust(&project.root)
        .and_then(|()| trust::accept(&project.root))
        .cannot("note that the project is trusted")?;
    Ok(Trusted(config.map(|it| it.verify.into_iter().map(|it| it.run).chain(it.recovery.incident_command).collect())))
}
