//! The MCP server, spoken to over its pipes.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Barrier, Project, Server, numbered};

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "f", "old_string": old, "new_string": new})
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

#[test]
fn a_batch_is_answered_on_one_line() {
    let project = Project::unread(&[("f", "a\n")]);
    let read = request(7, "tools/call", json!({"name": "read", "arguments": {"path": "f"}}));
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let answers = Server::start(&project, &[]).exchange(json!([read, notification, request(8, "ping", json!({}))]));
    let mut ids = Vec::from_iter(answers.as_array().unwrap().iter().map(|answer| answer["id"].as_u64().unwrap()));
    ids.sort();
    assert_eq!(ids, [7, 8]);
}

#[test]
fn a_lean_server_answers_in_text_alone_and_counts_only_what_it_shows() {
    let project = Project::unread(&[("f", &numbered(3000))]);
    let mut server = Server::start(&project, &["--lean"]);
    let tools = server.ask("tools/list", json!({}))["tools"].take();
    assert!(tools.to_string().len() <= 6000);
    let names = Vec::from_iter(tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()));
    assert_eq!(names.join(" "), "read edit write rm mv apply tx verify log diff undo");
    for tool in tools.as_array().unwrap() {
        assert!(tool["inputSchema"]["properties"].as_object().unwrap().values().all(Value::is_object), "{tool}");
    }
    let mut call = |name: &str, arguments: Value| {
        let result = server.ask("tools/call", json!({"name": name, "arguments": arguments}));
        assert!(result["structuredContent"].is_null(), "{result}");
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
    };
    let (_, text) = call("read", json!({"path": "f"}));
    assert!((25_000..=30_000).contains(&text.len()), "{}", text.len());
    let (is_error, text) = call("write", json!({"path": "f", "content": numbered(2999)}));
    assert!(is_error && text.contains("partial_read"), "{text}");
    let (is_error, text) = call("edit", edit("00002", "two"));
    assert!(!is_error && text.len() < 400, "{text}");
}

#[test]
fn one_server_keeps_two_named_conversations_apart() {
    let project = Project::unread(&[("f", "a\n")]);
    let mut server = Server::start(&project, &[]);
    let edit_as = |session| json!({"path": "f", "old_string": "a", "new_string": "b", "session": session});
    server.call("read", json!({"path": "f", "session": "one"})).succeeded();
    assert_eq!(server.call("edit", edit_as("two")).code(), "not_read");
    server.call("edit", edit_as("one")).succeeded();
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
    let project = Project::new(&[("f", "a\n")]);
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
    let arguments = json!({"path": "f", "content": "x"});
    assert_eq!(server.call("write", arguments.clone()).code(), "bad_request");
    let unknown = request(9, "tools/call", json!({"name": "write_file", "arguments": arguments}));
    assert_eq!(server.exchange(unknown)["error"]["code"], -32602);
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
    let mut ask = |line: &str| server.exchange(line);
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
