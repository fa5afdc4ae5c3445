//! `editgate check`.

use crate::base::words::json_line;
use crate::base::{Error, Guard, Result};
use crate::commands::check::{self, CheckRequest, GitDiff};
use crate::commands::promote::ALLOW_VARIABLE;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{self, Frontend, Outcome, Render};
use crate::gate::Answer;

/// Run the guards and verifiers on a git diff, whoever made it
///
/// For a pre-commit hook or CI. Verifiers run on exactly the staged or committed tree. It changes no file of yours, and
/// needs no history.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  editgate check
  editgate check --range origin/main..HEAD --format github")]
pub(crate) struct Check {
    /// Judge what is staged (the default, unless pre-commit names a range)
    #[arg(long, group = "diff")]
    staged: bool,
    /// Judge the working tree against HEAD, untracked files included
    #[arg(long, group = "diff")]
    worktree: bool,
    /// Judge HEAD against its merge base with BASE, by BASE's config
    #[arg(long, value_name = "BASE..HEAD", group = "diff")]
    range: Option<String>,
    /// Run no verifiers
    #[arg(long)]
    no_verify: bool,
    /// Also report files whose content did not come through editgate
    #[arg(long)]
    gated: bool,
    /// Override the findings with this code; repeatable
    #[arg(long, value_name = "CODE", value_parser = Guard::liftable_in_check)]
    allow: Vec<Guard>,
    /// Print a report in this format on stdout, whatever the exit status
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

fn allowed_by_the_environment() -> Result<Vec<Guard>> {
    let names = std::env::var(ALLOW_VARIABLE).unwrap_or_default();
    let rules = names.split([',', ' ']).filter(|name| !name.is_empty()).map(Guard::liftable_in_check);
    rules.collect::<Result<_, _>>().map_err(|why| Error::bad_request(why, format!("Correct {ALLOW_VARIABLE}.")))
}

/// `pre-commit run --from-ref A --to-ref B` stages nothing, and names the range so. So does its hook before a push.
fn range_of_pre_commit() -> Option<String> {
    let [from, to, checkout] = ["FROM_REF", "TO_REF", "CHECKOUT_TYPE"]
        .map(|name| std::env::var(format!("PRE_COMMIT_{name}")).ok().filter(|value| !value.is_empty()));
    checkout.is_none().then_some(format!("{}..{}", from?, to?))
}

impl Check {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let local = if self.worktree { GitDiff::WorkingTree } else { GitDiff::Staged };
        let range = self.range.or_else(|| range_of_pre_commit().filter(|_| !self.staged && !self.worktree));
        let diff = range.map_or(local, GitDiff::Range);
        let checked = match allowed_by_the_environment() {
            Ok(more) => {
                let (verify, allow) = (!self.no_verify, [self.allow, more].concat());
                check::check(&context.caller(), &CheckRequest { diff, verify, gated: self.gated, allow })
            }
            Err(error) => Answer { result: Err(error), warnings: Vec::new(), project: None },
        };
        let outcome = checked.render(Frontend::Shell);

        let output = context.output;
        let report = match self.format.filter(|_| !output.json) {
            None => return Ok(outcome.into()),
            Some(Format::Json) => return Ok(Reply::Exit(output.in_json().print(&outcome))),
            Some(Format::Text) => output.render(&outcome, &std::io::stdout()),
            Some(Format::Github) => render::github(&checked),
            Some(Format::Sarif) => {
                // The log usually goes to a file, which would leave a failed job without a word of why.
                if outcome.is_error() {
                    output.print(&outcome);
                }
                json_line(&render::sarif(&checked))
            }
        };
        let printed = output.print(&Outcome::verbatim("printed the report", report));
        Ok(Reply::Exit(printed.max(outcome.code().exit_status())))
    }
}
