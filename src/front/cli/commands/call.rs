//! `editgate call`.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::base::words::json_line;
use crate::base::{Code, IoContext, Result};
use crate::front::agent::{self, Input, Requests};
use crate::front::cli::context::Context;
use crate::front::cli::output::{Reply, write_all};
use crate::front::render::Outcome;

/// Answer JSON requests from stdin, one result line each
///
/// A request is an operation, or a host's tool call as it comes; one a line, or pretty-printed. It goes on after a
/// bad request, and exits with the status of the first that failed.
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"op": "read", "path": "README.md", "lines": "1:5"}' | editgate call"#)]
pub(crate) struct Call {
    /// Answer with only {content, is_error}, and refuse with only the message
    #[arg(long)]
    brief: bool,
}

impl Call {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let (mut caller, control) = (context.caller(), context.control());
        let mut status = 0;
        let mut requests = Requests::new(Input::open(control.clone()).cannot("read the requests")?);
        while let Some(request) = requests.next_with_arrival().filter(|_| !control.is_cancelled()) {
            let outcome = request.map_or_else(Outcome::from, |(request, arrived)| {
                caller.control.arrived = Some(arrived);
                agent::answer(&caller, context.sessions(), request)
            });
            let result = if self.brief { brief(&outcome) } else { outcome.to_json() };
            if let Err(cause) = write_all(io::stdout(), json_line(&result).as_bytes()) {
                let landed = if outcome.write_applied { "; its change has landed" } else { "" };
                let _ = writeln!(io::stderr(), "editgate: cannot print a result: {cause}{landed}");
                return Ok(Reply::Exit(Code::Io.exit_status()));
            }
            if status == 0 {
                status = outcome.code().exit_status();
            }
        }
        Ok(Reply::Exit(if control.is_cancelled() { Code::Busy.exit_status() } else { status }))
    }
}

fn brief(outcome: &Outcome) -> Value {
    let content = if outcome.is_error() { outcome.message().to_owned() } else { outcome.content() };
    json!({"content": content, "is_error": outcome.is_error()})
}
