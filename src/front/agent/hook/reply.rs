//! A hook's answer, in the terms of the host that asked.

use serde_json::{Value, json};

use super::event::{Event, Moment, OWN_WORDS};
use crate::base::Notice;
use crate::base::words::{json_line, printable};
use crate::front::render::{Outcome, Palette};
use crate::record::host::Host;

const BLOCK: u8 = 2;
const COMPLAIN: u8 = 1;

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// What there is to tell, whatever the verdict.
#[derive(Default)]
pub(super) struct News {
    pub for_user: Vec<Notice>,
    pub for_agent: Vec<Notice>,
}

impl Reply {
    pub(super) fn pass(event: &Event, news: &News) -> Reply {
        let line = |warning: &Notice| format!("{OWN_WORDS}{}): {warning}\n", warning.code());
        let [for_user, for_agent] = [&news.for_user, &news.for_agent].map(|warnings| {
            (!warnings.is_empty()).then(|| printable(&warnings.iter().map(line).collect::<String>()).to_string())
        });
        let (for_user, mut reply) = (for_user.as_deref().map(str::trim_end), Value::Null);
        let mut set = |name: &str, value: Option<Value>| value.into_iter().for_each(|value| reply[name] = value);
        match event.host {
            Host::Copilot => set("additionalContext", for_agent.map(Value::from)),
            Host::Cursor => {
                set("user_message", for_user.map(Value::from));
                set("additional_context", for_agent.map(Value::from));
            }
            _ => {
                set("systemMessage", for_user.map(Value::from));
                set(
                    "hookSpecificOutput",
                    for_agent.map(|text| json!({"hookEventName": event.name, "additionalContext": text})),
                );
            }
        }
        let shown = for_user.filter(|_| event.host == Host::Copilot).map(progress);
        Reply::saying(shown.into_iter().chain((!reply.is_null()).then_some(reply)))
    }

    /// The host holds the edit back, or keeps the agent working, and shows it the reason.
    pub(super) fn block(host: Host, moment: Moment, reason: &Outcome) -> Reply {
        let text = words(reason);
        match (host, moment) {
            (Host::Cursor, Moment::Stop) => Reply::saying([json!({"followup_message": text})]),
            (Host::Cursor, _) => {
                Reply::saying([json!({"permission": "deny", "user_message": text, "agent_message": text})])
            }
            (Host::Copilot, Moment::Stop) => Reply::saying([json!({"decision": "block", "reason": text})]),
            (Host::Copilot, _) => {
                let Reply { stdout, .. } =
                    Reply::saying([json!({"permissionDecision": "deny", "permissionDecisionReason": text})]);
                Reply { status: BLOCK, stdout, stderr: text }
            }
            _ => Reply { status: BLOCK, stdout: String::new(), stderr: text },
        }
    }

    /// The gate failed where blocking would help nobody: the edit is written, or the agent could never stop.
    pub fn complain(host: Host, reason: &Outcome) -> Reply {
        // Copilot CLI takes every failure for a denial.
        if host == Host::Copilot || std::env::var_os("COPILOT_CLI").is_some() {
            Reply::saying([progress(&words(reason))])
        } else {
            Reply { status: COMPLAIN, stdout: String::new(), stderr: words(reason) }
        }
    }

    fn saying(lines: impl IntoIterator<Item = Value>) -> Reply {
        Reply { stdout: lines.into_iter().map(|line| json_line(&line)).collect(), ..Reply::default() }
    }
}

/// A line that Copilot CLI shows the user.
fn progress(message: &str) -> Value {
    json!({"type": "progress", "message": message})
}

fn words(reason: &Outcome) -> String {
    format!("{OWN_WORDS}{}): {}", reason.code(), reason.page(Palette::Plain))
}
