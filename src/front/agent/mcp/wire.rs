//! The server's lines on stdin and stdout. Every request gets an answer, where rmcp's own transport drops what it
//! cannot parse and leaves the client waiting.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::batch::Batches;
use crate::base::{Control, Error};
use crate::content::request::{MAX_REQUEST_BYTES, MAX_REQUEST_VALUES};
use crate::front::agent::{Input, json, surrogates};

/// Goes with a tool call whose arguments rmcp could not carry, so that it is refused as a result.
#[derive(Clone, Copy)]
pub(super) enum BadArguments {
    NoObject,
    LoneSurrogate,
}

impl BadArguments {
    pub fn refusal(self) -> Error {
        match self {
            BadArguments::NoObject => Error::bad_request(
                "\"arguments\" must be a JSON object",
                r#"Send an object such as {"path": "README.md"}, not a string that holds one."#,
            ),
            BadArguments::LoneSurrogate => Error::bad_request(
                "the call holds half of a UTF-16 surrogate pair, which is no character",
                r"Send the whole character, or leave out the lone escape from \ud800 to \udfff.",
            ),
        }
    }
}

pub(super) struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>, Arc<Batches>);

impl Stdio {
    pub fn open() -> io::Result<Stdio> {
        let (sender, receiver) = mpsc::channel(1);
        let batches = Arc::<Batches>::default();
        let opened = batches.clone();
        // However it ends, the channel closes, and so does the server.
        std::thread::Builder::new().spawn(move || listen(&sender, &opened))?;
        Ok(Stdio(receiver, batches))
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let batches = self.1.clone();
        let written = tokio::task::spawn_blocking(move || {
            let message = serde_json::to_value(message)?;
            write(batches.settle(&message["id"].clone(), Some(message)))
        });
        async { written.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: Option<Value>) -> io::Result<()> {
    let Some(mut line) = message.as_ref().map(serde_json::to_vec).transpose()? else { return Ok(()) };
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn listen(server: &mpsc::Sender<ClientJsonRpcMessage>, batches: &Batches) -> io::Result<()> {
    let mut input = Input::open(Control::default())?;
    loop {
        let (arrived, mut line) = (input.next_arrival()?, Vec::new());
        let length = (&mut input).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line)?;
        let text = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line).trim_ascii();
        let is_too_long = length as u64 == MAX_REQUEST_BYTES && !line.ends_with(b"\n");
        if length == 0 {
            return Ok(());
        } else if is_too_long {
            input.skip_until(b'\n')?;
        }
        if is_too_long || json::check_size(text).is_err() {
            let why = format!("the message is over {MAX_REQUEST_BYTES} bytes or {MAX_REQUEST_VALUES} JSON values");
            write(Some(refusal(text, ErrorData::invalid_request(why, None))))?;
            continue;
        } else if text.is_empty() {
            continue;
        }
        let batch = serde_json::from_slice::<Vec<&RawValue>>(text).ok().filter(|batch| !batch.is_empty());
        let parts = batch.as_ref().map_or(vec![text], |batch| batch.iter().map(|part| part.get().as_bytes()).collect());
        let (mut messages, mut awaited, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            match parse(part) {
                Ok(message) => {
                    awaited.extend(matches!(message, Some(ClientJsonRpcMessage::Request(_))).then(|| id_in(part)));
                    messages.extend(message);
                }
                Err(error) => refusals.push(refusal(part, error)),
            }
        }
        write(if batch.is_some() { batches.open(awaited, refusals) } else { refusals.pop() })?;
        for mut message in messages {
            if let ClientJsonRpcMessage::Notification(_) = message {
                write(batches.settle(&serde_json::to_value(&message)?["params"]["requestId"], None))?;
            }
            message.insert_extension(arrived);
            server.blocking_send(message).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
    }
}

/// It has no id at all, rather than a null one, if none can be made out.
fn refusal(line: &[u8], error: ErrorData) -> Value {
    match id_in(line) {
        Value::Null => json!({"jsonrpc": "2.0", "error": error}),
        id => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    }
}

/// `None` for a notification or a response that makes no sense, since neither may be answered.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
    let mended = surrogates::replaced(line);
    let mut value: Value = serde_json::from_slice(mended.as_deref().unwrap_or(line))
        .map_err(|cause| ErrorData::parse_error(format!("the line is not valid JSON: {cause}"), None))?;
    let mut fault = mended.map(|_| BadArguments::LoneSurrogate);
    if value["method"] == "tools/call"
        && let Some(arguments) = value.pointer_mut("/params/arguments")
        && !(arguments.is_object() || arguments.is_null())
    {
        (*arguments, fault) = (json!({}), Some(BadArguments::NoObject));
    }
    let has = |name| value.get(name).is_some();
    let wants_no_answer = has("method") && !has("id") || has("result") || has("error");
    match serde_json::from_value::<ClientJsonRpcMessage>(value) {
        Ok(mut message) => {
            if let Some(fault) = fault {
                message.insert_extension(fault);
            }
            Ok(Some(message))
        }
        Err(_) if wants_no_answer => Ok(None),
        Err(_) => Err(ErrorData::invalid_request("the line is no JSON-RPC request", None)),
    }
}

/// The request's id if it comes before the fault, else null.
fn id_in(line: &[u8]) -> Value {
    struct Finder<'a>(&'a mut Value);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(name) = map.next_key::<String>()? {
                if name == "id" {
                    let id = map.next_value::<&RawValue>()?.get();
                    *self.0 = Some(id)
                        .filter(|id| !id.starts_with(['[', '{']))
                        .and_then(|id| id.parse::<Value>().ok())
                        .into();
                } else {
                    map.next_value::<IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut id = Value::Null;
    // The line is known to be faulty.
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Finder(&mut id));
    if id.is_string() || id.is_number() { id } else { Value::Null }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::content::patch::seeded())]

        #[test]
        fn a_whole_call_parses_and_a_cut_one_is_answered_under_its_id(
            id: u32,
            text in r#"[é{}\[\]"\\,\n]{0,8}"#,
            cut: prop::sample::Index,
        ) {
            let head = format!(r#"{{"id":{id},"#);
            let params = json!({"name": "read", "arguments": {"path": text}});
            let line = format!(r#"{head}"jsonrpc":"2.0","method":"tools/call","params":{params}}}"#);
            prop_assert!(matches!(parse(line.as_bytes()), Ok(Some(_))));
            let start = &line.as_bytes()[..head.len() + cut.index(line.len() - head.len())];
            prop_assert!(parse(start).is_err());
            prop_assert_eq!(id_in(start), json!(id));
        }
    }
}
