//! `editgate call`.

use std::io::{self, BufReader, Read, Write};
use std::time::Duration;

use serde_json::{Value, json};

use crate::agent::{self, Requests};
use crate::cli::context::Context;
use crate::cli::output::{Reply, write_all};
use crate::control::Control;
use crate::error::{Code, Result};
use crate::platform::process::read_stdin;
use crate::render::Outcome;
use crate::words::json_line;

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
        let (caller, control) = (context.caller(), context.control());
        let mut status = 0;
        let requests = Requests::new(BufReader::with_capacity(64 << 10, StdinUntilCancelled(&control)));
        for request in requests.take_while(|_| !control.is_cancelled()) {
            let outcome =
                request.map_or_else(Outcome::from, |request| agent::answer(&caller, context.sessions(), request));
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

/// A plain read would go on waiting through Ctrl-C, whose handler only sets a flag.
struct StdinUntilCancelled<'a>(&'a Control);

impl Read for StdinUntilCancelled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.0.is_cancelled() {
            if let Some(length) = read_stdin(buffer, Duration::from_secs(1))? {
                return Ok(length);
            }
        }
        Ok(0)
    }
}
