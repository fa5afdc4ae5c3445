//! The MCP server, and a client on its pipes.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Project, Reply};

pub struct Server {
    pub child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    pub last_id: u64,
}

impl Server {
    pub fn spawn(project: &Project, flags: &[&str]) -> Server {
        let mut command = project.command(&[&["mcp"], flags].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Server { answers: BufReader::new(child.stdout.take().unwrap()).lines(), child, last_id: 0 }
    }

    pub fn start(project: &Project, flags: &[&str]) -> Server {
        let mut server = Server::spawn(project, flags);
        let client = json!({"name": "test", "version": "0"});
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        server.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    pub fn write(&mut self, message: Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Sends any text as a line, and gives the whole answer.
    pub fn exchange(&mut self, line: impl std::fmt::Display) -> Value {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    pub fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
    }

    pub fn answer(&mut self) -> Value {
        serde_json::from_str::<Value>(&self.answers.next().unwrap().unwrap()).unwrap()["result"].take()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.answer()
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}));
    }

    pub fn result(&mut self) -> Reply {
        let mut result = self.answer();
        let reply = Reply(result["structuredContent"].take());
        assert_eq!((&result["isError"], &result["content"][0]["text"]), (&reply["is_error"], &reply["content"]));
        reply
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        self.begin(tool, arguments);
        self.result()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}
