//! The MCP server, spoken to over its pipes.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Barrier, Project, Reply, numbered};

struct Server {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Server {
    fn spawn(project: &Project, flags: &[&str]) -> Server {
        let mut command = project.command(&[&["mcp"], flags].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Server { answers: BufReader::new(child.stdout.take().unwrap()).lines(), child, last_id: 0 }
    }

    fn start(project: &Project, flags: &[&str]) -> Server {
        let mut server = Server::spawn(project, flags);
        let client = json!({"name": "test", "version": "0"});
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        server.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn write(&mut self, message: Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
    }

    fn answer(&mut self) -> Value {
        serde_json::from_str::<Value>(&self.answers.next().unwrap().unwrap()).unwrap()["result"].take()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.answer()
    }

    fn begin(&mut self, tool: &str, arguments: Value) {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}));
    }

    fn result(&mut self) -> Reply {
        let mut result = self.answer();
        let reply = Reply(result["structuredContent"].take());
        assert_eq!((&result["isError"], &result["content"][0]["text"]), (&reply["is_error"], &reply["content"]));
        reply
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Reply {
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

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "f", "old_string": old, "new_string": new})
}

#[test]
fn refusals_and_bad_arguments_are_results_and_restore_needs_the_head() {
    let project = Project::unread(&[("f", &numbered(200))]);
    let mut server = Server::start(&project, &[]);
    server.call("read", json!({"path": "f"})).succeeded();
    assert_eq!(server.call("write", json!({"path": "f", "content": "x"})).code(), "truncation");
    assert_eq!(server.call("edit", json!({"path": 7})).code(), "bad_request");
    let first = server.call("edit", edit("00001", "one")).rev();
    let head = server.call("edit", edit("00002", "two")).rev();
    assert_eq!(server.call("restore", json!({"rev": first, "expected_head": first})).code(), "stale");
    server.call("restore", json!({"rev": first, "expected_head": head})).succeeded();
    assert_eq!(project.text("f"), numbered(200).replace("00001", "one"));
}

#[test]
fn a_client_of_the_stateless_revision_needs_no_handshake() {
    let project = Project::unread(&[("f", "a\n")]);
    let mut server = Server::spawn(&project, &[]);
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let versions = server.ask("server/discover", json!({"_meta": meta}))["supportedVersions"].take();
    assert!(versions.as_array().unwrap().contains(&json!("2026-07-28")));
    let result = server.ask("tools/call", json!({"_meta": meta, "name": "read", "arguments": {"path": "f"}}));
    assert_eq!((&result["resultType"], &result["content"][0]["text"]), (&json!("complete"), &json!("     1\ta\n")));
}

#[test]
fn each_server_is_a_session_of_its_own_unless_one_is_named() {
    let mut project = Project::new(&[("f", "a\n")]);
    project.env.insert("CLAUDE_CODE_SESSION_ID".into(), "default".into());
    Server::start(&project, &[]).call("read", json!({"path": "f"})).succeeded();
    assert_eq!(Server::start(&project, &[]).call("edit", edit("a", "b")).code(), "not_read");
    Server::start(&project, &["--session", "default"]).call("edit", edit("a", "b")).succeeded();
}

#[test]
fn a_read_only_server_neither_lists_nor_runs_what_changes() {
    let project = Project::unread(&[]);
    let mut server = Server::start(&project, &["--read-only"]);
    let tools = server.ask("tools/list", json!({}))["tools"].take();
    assert!(tools.as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert_eq!(tools[0]["name"], "read");
    for tool in ["write", "write_file"] {
        assert_eq!(server.call(tool, json!({"path": "f", "content": "x"})).code(), "bad_request");
    }
    assert!(!project.exists("f"));
}

#[test]
fn calls_in_flight_together_land_in_the_order_in_which_they_came() {
    let project = Project::unread(&[("f", "0\n")]).configured("[[verify]]\nrun = \"true\"\n");
    let mut server = Server::start(&project, &[]);
    server.begin("read", json!({"path": "f"}));
    (0..20).for_each(|number| server.begin("edit", edit(&number.to_string(), &(number + 1).to_string())));
    (0..=20).for_each(|_| drop(server.result().succeeded()));
    assert_eq!(project.text("f"), "20\n");
}

#[test]
fn a_read_passes_a_running_verifier_and_cancelling_ends_it() {
    let project = Project::unread(&[("f", "a\n")]);
    let barrier = Barrier::new(&project, "verifier");
    let project = project.configured(&format!("[[verify]]\nrun = \"! grep slow f || {{ {}; }}\"\n", barrier.shell()));
    let mut server = Server::start(&project, &[]);
    server.call("read", json!({"path": "f"})).succeeded();
    server.begin("edit", edit("a", "slow"));
    let slow = server.last_id;
    barrier.wait_for_arrival();
    assert_eq!(server.call("read", json!({"path": "f"})).content(), "     1\ta\n");
    // The barrier is never released, so the next change gets its turn only if the verifier was ended.
    server.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow}}));
    server.call("edit", edit("a", "b")).succeeded();
    assert_eq!(project.text("f"), "b\n");
}

#[test]
fn only_changes_that_need_a_verifier_or_its_files_wait_for_it() {
    let project = Project::unread(&[("f", "a\n")]);
    let barrier = Barrier::new(&project, "verifier");
    let config = format!("[[verify]]\nrun = \"! grep slow f || {{ {}; }}\"\npaths = [\"f\"]\n", barrier.shell());
    let project = project.configured(&config);
    let mut server = Server::start(&project, &[]);
    server.call("read", json!({"path": "f"})).succeeded();
    let write = json!({"op": "write", "path": "g", "content": "1\n"});
    server.begin("apply", json!({"operations": [write, {"op": "write", "path": "f", "content": "slow\n"}]}));
    barrier.wait_for_arrival();
    server.begin("edit", edit("slow", "b"));
    server.begin("append", json!({"path": "g", "content": "2\n"}));
    assert_eq!(server.call("read", json!({"path": "f"})).content(), "     1\ta\n");
    server.call("write", json!({"path": "other", "content": "x"})).succeeded();
    assert!(project.exists("other") && !project.exists("g"));
    barrier.release();
    (0..3).for_each(|_| drop(server.result().succeeded()));
    assert_eq!((project.text("f"), project.text("g")), ("b\n".into(), "1\n2\n".into()));
}

#[test]
fn every_faulty_line_is_answered() {
    let project = Project::unread(&[]);
    let mut server = Server::start(&project, &[]);
    assert_eq!(server.call("read", json!(r#"{"path": "f"}"#)).code(), "bad_request");
    let mut ask = |line: &str| -> Value {
        writeln!(server.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        serde_json::from_str(&server.answers.next().unwrap().unwrap()).unwrap()
    };
    let write = r#"{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "write", "arguments": {"path": "f", "content": "x\ud83d"}}}"#;
    assert_eq!(ask(write)["result"]["structuredContent"]["code"], "bad_request");
    for (line, id, code) in
        [("hello", Value::Null, -32700), (&write[..60], json!(9), -32700), ("{\"id\": 3}", json!(3), -32600)]
    {
        let answer = ask(line);
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)));
    }
    assert!(!project.exists("f"));
}

#[test]
fn a_read_that_passes_a_queued_write_does_not_count_for_it() {
    let p = Project::unread(&[("f", "one\n"), ("slow", "")]);
    let barrier = Barrier::new(&p, "verify");
    let p =
        p.configured(&format!("[[verify]]\nrun = '{}'\npaths = ['slow']\n[[verify]]\nrun = 'true'\n", barrier.shell()));
    let mut server = Server::start(&p, &[]);
    server.call("read", json!({"path": "f"})).succeeded();
    server.begin("append", json!({"path": "slow", "content": "x"}));
    barrier.wait_for_arrival();
    server.begin("write", json!({"path": "f", "content": "based on one\n"}));
    p.put("f", "one, and a person's work\n");
    server.call("read", json!({"path": "f"})).says("person's work");
    barrier.release();
    // Answers may come in any order.
    let mut codes = [server.result(), server.result()].map(|reply| reply.code().to_owned());
    codes.sort();
    assert_eq!(codes, ["ok", "stale"]);
    assert_eq!(p.text("f"), "one, and a person's work\n");
}

#[test]
fn a_read_of_newer_bytes_counts_for_an_edit_sent_with_it_but_not_for_a_write() {
    let p = Project::new(&[("f", "0\n")]);
    let mut server = Server::start(&p, &["--session", "default"]);
    for round in 0..20 {
        let typed = format!("typed {round}\n");
        p.put("f", &typed);
        let (tool, arguments, code, text) = match round % 2 {
            0 => ("write", json!({"path": "f", "content": "mine\n"}), "stale", typed),
            _ => ("edit", edit("typed", "edited"), "ok", format!("edited {round}\n")),
        };
        let line = |id: u32, tool: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let both =
            format!("{}\n{}\n", line(100 + round, "read", json!({"path": "f"})), line(200 + round, tool, arguments));
        server.child.stdin.as_mut().unwrap().write_all(both.as_bytes()).unwrap();
        let mut codes = [server.result(), server.result()].map(|reply| reply.code().to_owned());
        codes.sort();
        assert_eq!((codes, p.text("f")), (["ok", code].map(String::from), text));
    }
}
