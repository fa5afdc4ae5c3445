//! `init --stepwise`: whether a verifier holds a change or waits for the finish, and what an existing config lacks.

use std::time::Duration;

use super::doctor::StageFacts;
use super::proof::{Proof, Prover, Sight};
use crate::base::Result;
use crate::commands::trust::trust_if_by_the_person;
use crate::gate::Gate;
use crate::repo::project::config::{OnFail, RecoveryMode, Verifier, When};

/// A slower verifier would keep an agent waiting after each edit.
const MAX_HOLDING_TIME: Duration = Duration::from_secs(2);
#[rustfmt::skip]
const SYNTAX_CHECKS: &[&str] = &[
    "py_compile", "compileall", "ast.parse", "node --check", "node -c", "sh -n", "php -l", "ruby -c", "perl -c",
    "gofmt -e", "json.tool", "jq empty",
];
/// Commands that stop at the first failure, which under `only_new` would hide the rest, and those that go on.
const GOING_ON: [(&str, &str); 5] = [
    ("cargo check", "cargo check --keep-going"),
    ("cargo clippy", "cargo clippy --keep-going"),
    ("cargo build", "cargo build --keep-going"),
    ("cargo test", "cargo test --no-fail-fast"),
    ("-m py_compile", "-m compileall -q -f"),
];

/// With the time of a warm run, which decided it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    Hold(Duration),
    Finish(Duration),
}

/// The changes that make an existing config stepwise.
pub(crate) struct Advice {
    pub stage: StageFacts,
    pub verifiers: Vec<Advised>,
    pub lacks_recovery: bool,
}

pub(crate) struct Advised {
    pub name: String,
    /// As it would be with the changes.
    pub proof: Option<Proof>,
    pub pace: Option<Pace>,
    /// With `only_new`, old findings of its first command would keep the next from running.
    pub needs_splitting: bool,
    /// Lines of TOML, to add to its table or to replace the line of that key.
    pub settings: Vec<String>,
}

impl Pace {
    pub(super) fn of(warm: Duration) -> Pace {
        if warm < MAX_HOLDING_TIME { Pace::Hold(warm) } else { Pace::Finish(warm) }
    }

    pub(super) fn setting(self) -> &'static str {
        match self {
            Pace::Hold(_) => "on_fail = \"hold\"",
            Pace::Finish(_) => "when = \"finish\"",
        }
    }
}

pub(crate) fn advise(gate: &Gate) -> Result<Advice> {
    trust_if_by_the_person(&gate.project);
    let (config, mut prover) = (&gate.project.config, Prover::new(gate)?);
    let verifiers = config.verify.iter().map(|verifier| advised(verifier, &mut prover)).collect::<Result<_>>()?;
    let lacks_recovery = config.recovery.mode != RecoveryMode::On;
    Ok(Advice { stage: StageFacts::of(&gate.project, &prover.stage), verifiers, lacks_recovery })
}

fn advised(given: &Verifier, prover: &mut Prover<'_>) -> Result<Advised> {
    // A formatter's work cannot wait, and a warning stops nothing.
    let stays = given.fix || given.on_fail == OnFail::Warn;
    let commands = given.run.split("&&").filter(|command| !command.trim_start().starts_with("cd "));
    let needs_splitting = !stays && commands.count() > 1;
    let verifier = match stays || needs_splitting || given.only_new {
        true => given.clone(),
        false => Verifier { run: going_on(&given.run), only_new: true, ..given.clone() },
    };
    let proof = prover.prove(&verifier)?;
    let (mut settings, mut pace) = (Vec::new(), None);
    if let Some(proof) = proof.as_ref().filter(|_| !stays && !needs_splitting) {
        if !given.only_new && proof.is_readable {
            settings
                .extend((verifier.run != given.run).then(|| format!("run = {}", toml::Value::from(&*verifier.run))));
            settings.push("only_new = true".to_owned());
        }
        // No later step mends broken syntax, or a forbidden word.
        let refuses = proof.sight == Sight::Searches || SYNTAX_CHECKS.iter().any(|check| given.run.contains(check));
        let is_paced = given.on_fail == OnFail::Hold || given.when == When::Finish;
        if proof.is_sound() && !refuses && !is_paced {
            pace = prover.warm_time(&verifier)?.map(Pace::of);
            settings.extend(pace.map(|pace| pace.setting().to_owned()));
        }
    }
    Ok(Advised { name: given.name().to_owned(), proof, pace, needs_splitting, settings })
}

fn going_on(command: &str) -> String {
    let lacks = |better: &str| better.rsplit(' ').next().is_some_and(|option| !command.contains(option));
    GOING_ON
        .iter()
        .filter(|(_, better)| lacks(better))
        .fold(command.to_owned(), |run, (old, new)| run.replace(old, new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verifier_holds_if_a_warm_run_takes_under_two_seconds() {
        let [under, two] = [1_999, 2_000].map(Duration::from_millis);
        assert_eq!([Pace::of(under), Pace::of(two)], [Pace::Hold(under), Pace::Finish(two)]);
    }
}
