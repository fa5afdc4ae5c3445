//! The MCP server on stdio. It is the only place with an async runtime; the gate runs on plain threads beside it.

mod batch;
mod lean;
mod order;
mod sender;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use self::order::{InFlight, until_ended};
use self::wire::{BadArguments, Stdio};
use super::answer::{SessionChoice, echoing, perform};
use super::call::Call;
use super::operation::{self, Request};
use super::tools::{self, Effect, Tool, ToolFormat};
use crate::base::{Control, Error, IoContext, Progress, Result, Tick};
use crate::front::render::Outcome;
use crate::gate::Caller;
use crate::record::host::safe_read_bytes;

pub(crate) use self::sender::OwnSession;

const SIGNAL_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub is_read_only: bool,
    pub is_lean: bool,
}

/// A session's calls start in the order in which they came, and a change is planned on what those before it left. Only a change that
/// has to wait is passed: by reads, and by changes to other files that need no verifier.
#[derive(Clone)]
struct Server {
    caller: Caller,
    sessions: SessionChoice,
    own_session: OwnSession,
    is_lean: bool,
    tools: Arc<Vec<&'static Tool>>,
    /// A queue for each session that calls name.
    arrivals: Arc<Mutex<HashMap<String, Arc<Queue<()>>>>>,
    changes: Arc<InFlight>,
    /// Set when the server ends, for every call still in flight.
    ending: Arc<AtomicBool>,
}

/// A call's place at the head of the arrivals, which it gives up once it has to wait for something.
#[derive(Debug)]
struct QueueHead(Mutex<Option<OwnedMutexGuard<()>>>);

impl Progress for QueueHead {
    fn begin(&self, _what: &str, _is_shared: bool) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn end(&self) {}
}

/// Serves until stdin closes, or the caller is cancelled.
pub(crate) fn serve(caller: Caller, sessions: SessionChoice, own_session: OwnSession, offer: Offer) -> Result<()> {
    let control = caller.control.clone();
    let mut tools = Vec::from_iter(operation::OPERATIONS);
    tools.retain(|tool| (!offer.is_read_only || tool.effect == Effect::Reads) && (!offer.is_lean || lean::has(tool)));
    let server = Server {
        caller,
        sessions,
        own_session,
        is_lean: offer.is_lean,
        tools: tools.into(),
        arrivals: Arc::default(),
        changes: Arc::default(),
        ending: Arc::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().cannot("start the server")?;
    let served = runtime.block_on(async {
        let served = tokio::select! {
            served = server.clone().talk() => served,
            () = until_set(&control.cancelled) => Ok(()),
        };
        // No verifier outlives the server, and a landing that has begun goes through.
        server.ending.store(true, Ordering::Relaxed);
        let queues = server.arrivals.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect();
        until_ended(queues).await;
        until_ended(server.changes.all()).await;
        served
    });
    // A thread may still be blocked on stdin.
    runtime.shutdown_background();
    served
}

async fn until_set(flag: &AtomicBool) {
    while !flag.load(Ordering::Relaxed) {
        tokio::time::sleep(SIGNAL_POLL).await;
    }
}

impl Server {
    async fn talk(self) -> Result<()> {
        let transport = Stdio::open().cannot("start the server")?;
        match self.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(std::io::Error::other).cannot("go on serving"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Error::bad_request(
                format!("the MCP connection did not start: {cause}"),
                "Have an MCP client start this command. For plain JSON requests, use `editgate call`.",
            )),
        }
    }

    /// `None` if it was cancelled before it began.
    async fn run(
        &self,
        (effect, caller, mut call): (Effect, Caller, Call),
        arrived: Option<Tick>,
        stopped: impl Future<Output = ()>,
    ) -> Option<Outcome> {
        tokio::pin!(stopped);
        let session = call.session.clone().unwrap_or_else(|| caller.session.to_string());
        let queue = self.arrivals.lock().unwrap_or_else(PoisonError::into_inner).entry(session).or_default().clone();
        let turn = async {
            let place = queue.lock_owned().await;
            if effect == Effect::Reads {
                return (Some(place), None);
            }
            let (turn, earlier) = self.changes.join(&caller.directory, &mut call.request);
            let place = earlier.is_empty().then_some(place);
            until_ended(earlier).await;
            (place, turn)
        };
        // Unconstrained, since a task that yields before it has joined the queue would lose its place in the order.
        let (place, turn) = tokio::select! {
            biased;
            turn = tokio::task::unconstrained(turn) => turn,
            () = &mut stopped => return None,
        };
        let place = Arc::new(QueueHead(Mutex::new(place)));
        let control = Control { progress: Some(place.clone()), arrived, ..Control::default() };
        let (cancelled, sessions) = (control.cancelled.clone(), self.sessions);
        let caller = Caller { control, ..caller };
        let mut work = tokio::task::spawn_blocking(move || {
            // In this order, so that the next call does not find this one still in flight.
            let _held = (turn, place);
            perform(&caller, sessions, call)
        });
        let done = tokio::select! {
            done = &mut work => done,
            () = stopped => {
                cancelled.store(true, Ordering::Relaxed);
                work.await
            }
        };
        Some(done.unwrap_or_else(|cause| Error::io("finish the call", cause.into()).into()))
    }

    fn names(&self) -> String {
        Vec::from_iter(self.tools.iter().map(|tool| tool.name)).join(", ")
    }

    fn parse(&self, name: &str, arguments: Value, meta: &Map<String, Value>) -> Result<(Effect, Caller, Call)> {
        let (caller, is_from_a_host) = sender::of_call(&self.caller, self.own_session, name, &arguments, meta);
        let tool = self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            Error::bad_request(format!("this server has no tool \"{name}\""), format!("Use one of: {}.", self.names()))
        })?;
        let mut call = Call::of_tool(name, arguments)?;
        // Some models fill every field.
        (call.session, call.omits_diff) = (call.session.filter(|id| !id.is_empty()), self.is_lean);
        if let Request::Read(read) = &mut call.request {
            read.max_bytes = (self.is_lean || is_from_a_host).then(safe_read_bytes);
        }
        Ok((tool.effect, caller, call))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let define =
            |tool: &&Tool| if self.is_lean { lean::definition(tool) } else { Some(tool.definition(ToolFormat::Mcp)) };
        let definitions = self.tools.iter().filter_map(define).collect();
        let tools =
            serde_json::from_value(definitions).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if operation::find(&request.name).is_none() {
            let message = format!("there is no tool \"{}\"; use one of: {}", request.name, self.names());
            return Err(ErrorData::invalid_params(message, None));
        }
        let arguments = Value::from(request.arguments.unwrap_or_default());
        let id = arguments.get("id").cloned();
        let stopped = async {
            tokio::select! {
                () = context.ct.cancelled() => {}
                () = until_set(&self.ending) => {}
            }
        };
        let (fault, arrived) = (context.extensions.get::<BadArguments>(), context.extensions.get::<Tick>().copied());
        let outcome = match fault
            .map_or_else(|| self.parse(&request.name, arguments, &context.meta), |fault| Err(fault.refusal()))
        {
            Ok(call) => {
                self.run(call, arrived, stopped).await.ok_or_else(|| ErrorData::internal_error("cancelled", None))?
            }
            Err(error) => error.into(),
        };
        let outcome = echoing(outcome, id);
        let content = vec![ContentBlock::text(outcome.content())];
        let mut result =
            if outcome.is_error() { CallToolResult::error(content) } else { CallToolResult::success(content) };
        result.structured_content = (!self.is_lean).then(|| outcome.to_json());
        Ok(result.into())
    }
}
