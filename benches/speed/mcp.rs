//! Just enough of an MCP client to make one call after another.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::subject::{EDITGATE, FILE, Subject, is_installed};

const FILESYSTEM_SERVER: &str = "mcp-server-filesystem";

pub struct Server {
    /// The process, its replies, and the last request's id.
    link: RefCell<(Child, BufReader<ChildStdout>, u64)>,
    /// Set for the filesystem server, which takes absolute paths.
    absolute_file: Option<String>,
}

impl Server {
    pub fn editgate(subject: &Subject) -> Server {
        Server::start(subject.command(EDITGATE, &["mcp"]), None)
    }

    pub fn filesystem(subject: &Subject) -> Option<Server> {
        let root = subject.root.to_str().filter(|_| is_installed(FILESYSTEM_SERVER))?;
        Some(Server::start(subject.command(FILESYSTEM_SERVER, &[root]), Some(format!("{root}/{FILE}"))))
    }

    fn start(mut command: Command, absolute_file: Option<String>) -> Server {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let server = Server { link: RefCell::new((child, replies, 0)), absolute_file };
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}));
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&self, message: &Value) {
        self.link.borrow_mut().0.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&self, method: &str, params: Value) -> Value {
        let id = self.link.borrow().2 + 1;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let (_, replies, last_id) = &mut *self.link.borrow_mut();
        *last_id = id;
        let mut messages = replies.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == id).expect("the server ended")["result"].take()
    }

    /// `None` if the tool refused.
    pub fn call(&self, tool: &str, arguments: Value) -> Option<Value> {
        Some(self.ask("tools/call", json!({"name": tool, "arguments": arguments})))
            .filter(|result| result.is_object() && result["isError"] != true)
    }

    /// Whether the server reported the edit as done.
    pub fn edit(&self, old: &str, new: &str) -> bool {
        match &self.absolute_file {
            Some(path) => self.call("edit_file", json!({"path": path, "edits": [{"oldText": old, "newText": new}]})),
            None => self.call("edit", json!({"path": FILE, "old_string": old, "new_string": new})),
        }
        .is_some()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let child = &mut self.link.get_mut().0;
        let _ = child.kill().and_then(|()| child.wait());
    }
}
