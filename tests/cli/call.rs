//! `call` and `tools`: operations, the hosts' dialects, and the wrappers that the manual shows.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{BINARY, Project, Reply, finish, numbered};

fn call(project: &Project, flags: &[&str], requests: &[Value]) -> Vec<Reply> {
    let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
    let output = String::from_utf8(finish(project.command(&[&["call"], flags].concat()), input).stdout).unwrap();
    let results: Vec<_> = output.lines().map(|line| Reply(serde_json::from_str(line).unwrap())).collect();
    assert_eq!(results.len(), requests.len(), "{output}");
    results
}

fn one(project: &Project, request: Value) -> Reply {
    Reply::of(finish(project.command(&["call"]), format!("{request:#}")))
}

#[test]
fn a_wrong_field_is_named_and_changes_nothing() {
    let project = Project::new(&[("f", "x\n")]);
    let edit = |name: &str, value: Value| {
        let mut edit = json!({"op": "edit", "path": "f", "old_string": "x", "new_string": "y"});
        edit[name] = value;
        (name.to_owned(), edit)
    };
    let cases = [
        edit("new_string", Value::Null),
        edit("new_string", json!(7)),
        edit("replace_all", json!("yes")),
        edit("verify", json!("true")),
        edit("allow", json!(["stale"])),
        edit("expected_version", json!("abc")),
        ("new_str".into(), json!({"command": "str_replace", "path": "f", "old_str": "x"})),
        ("expected_head".into(), json!({"op": "restore", "rev": "abcdef1"})),
        ("rev".into(), json!({"op": "restore", "rev": "edits~1", "expected_head": "abcdef1"})),
        ("force".into(), json!({"op": "restore", "rev": "abcdef1", "expected_head": "abcdef1", "force": true})),
        ("run".into(), json!({"op": "run", "command": "true"})),
    ];
    for (name, request) in cases {
        let result = one(&project, request);
        assert_eq!(result.code(), "bad_request");
        assert!(result.str("message").contains(&format!("\"{name}\"")), "{}", result.content());
    }
    assert_eq!(project.text("f"), "x\n");
}

#[test]
fn each_request_is_answered_as_it_arrives_and_the_first_failure_is_the_status() {
    let project = Project::unread(&[("f", "x\n")]);
    let mut child = project.command(&["call"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut results) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (request, code) in
        [(r#"{"op": "rm", "path": "f"}"#, "not_read"), ("{nonsense", "bad_request"), ("{\n\"op\": \"status\"\n}", "ok")]
    {
        writeln!(stdin, "{request}").unwrap();
        assert_eq!(Reply(serde_json::from_str(&results.next().unwrap().unwrap()).unwrap()).code(), code);
    }
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_signal_ends_a_call_that_waits_for_input() {
    let project = Project::unread(&[]);
    let mut child = project.command(&["call"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, r#"{{"op": "status"}}"#).unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn a_request_chooses_its_session_unless_the_flag_has() {
    let project = Project::unread(&[("f", "x\n")]);
    let remove = |session: &str| json!({"op": "rm", "path": "f", "session": session, "dry_run": "true", "id": session});
    let results = call(&project, &[], &[json!({"op": "read", "path": "f", "session": "a"}), remove("a"), remove("b")]);
    assert_eq!((results[1].code(), results[2].code(), results[2].str("id")), ("dry_run", "not_read", "b"));
    assert_eq!(call(&project, &["--session", "b"], &[remove("a")])[0].code(), "bad_request");
}

#[test]
fn every_hosts_read_shows_the_lines_that_it_asks_for() {
    let project = Project::unread(&[("f", "a\nb\nc\n")]);
    let cases = [
        ("Read", json!({"file_path": "f", "offset": 2, "limit": 1}), "     2\tb\n"),
        ("read_file", json!({"file_path": "f", "start_line": 2, "end_line": 2}), "     2\tb\n"),
        ("read_text_file", json!({"path": "f", "head": 1}), "     1\ta\n"),
        ("read_text_file", json!({"path": "f", "tail": 1}), "     3\tc\n"),
        ("str_replace_editor", json!({"command": "view", "path": "f", "view_range": [3, -1]}), "     3\tc\n"),
    ];
    for (name, input, content) in cases {
        let results = call(&project, &["--brief"], &[json!({"name": name, "input": input})]);
        assert_eq!(results[0].0, json!({"content": content, "is_error": false}));
    }
}

#[test]
fn every_hosts_change_lands_as_it_comes() {
    let project = Project::unread(&[]);
    let tool = |name: &str, input: Value| json!({"type": "tool_use", "id": "t", "name": name, "input": input});
    let patch = "*** Begin Patch\n*** Update File: f\n-6\n+7\n*** End Patch";
    let requests = [
        tool("replace", json!({"file_path": "f", "old_string": "", "new_string": "0", "instruction": "start"})),
        tool("Write", json!({"file_path": project.root.join("f"), "content": "1\n"})),
        tool("Edit", json!({"file_path": "f", "old_string": "1", "new_string": "2"})),
        tool(
            "MultiEdit",
            json!({"file_path": "f", "edits": [{"old_string": "2", "new_string": "x"}, {"old_string": "x", "new_string": "3"}]}),
        ),
        tool("edit_file", json!({"path": "f", "edits": [{"oldText": "3", "newText": "no"}], "dryRun": true})),
        tool("edit_file", json!({"path": "f", "edits": [{"oldText": "3", "newText": "4"}]})),
        json!({"command": "str_replace", "path": "f", "old_str": "4", "new_str": "5"}),
        json!({"type": "function", "function": {"name": "edit", "arguments": r#"{"path": "f", "old_string": "5", "new_string": "6"}"#}}),
        json!({"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": patch}),
        tool("str_replace_editor", json!({"command": "insert", "path": "f", "insert_line": 0, "insert_text": "top"})),
        json!({"name": "write_file", "args": {"file_path": "other", "content": "kept\n"}}),
        tool("str_replace_editor", json!({"command": "undo_edit", "path": "f"})),
        tool("move_file", json!({"source": "f", "destination": "g"})),
    ];
    call(&project, &[], &requests).into_iter().for_each(|result| drop(result.succeeded()));
    assert_eq!((project.text("g"), project.text("other")), ("7\n".into(), "kept\n".into()));
    assert_eq!(
        one(&project, tool("Edit", json!({"file_path": "g", "old_string": "", "new_string": "x"}))).code(),
        "exists"
    );
}

#[test]
fn a_next_action_names_fields_and_a_brief_refusal_is_only_its_message() {
    let project = Project::new(&[("f", &numbered(200))]);
    let write = json!({"op": "write", "path": "f", "content": "x"});
    let refusal = one(&project, write.clone());
    refusal.says(r#""allow": ["truncation"]"#);
    assert_eq!(call(&project, &["--brief"], &[write])[0].0, json!({"content": refusal["message"], "is_error": true}));
}

#[test]
fn a_log_page_has_at_most_a_hundred_revisions() {
    let project = Project::unread(&[]);
    call(&project, &[], &vec![json!({"op": "append", "path": "f", "content": "x"}); 101]);
    let page = one(&project, json!({"op": "log", "limit": 500}));
    assert_eq!((page["revisions"].as_array().unwrap().len(), page["next"].is_string()), (100, true));
}

#[test]
fn every_field_of_every_tool_definition_is_one_that_its_operation_takes() {
    let project = Project::new(&[("abcdef1", "x\n")]);
    let tools: Vec<Value> = serde_json::from_slice(&project.raw(&["tools", "--format", "anthropic"]).stdout).unwrap();
    assert_eq!(tools.len(), 19);
    for tool in tools {
        for (field, _) in tool["input_schema"]["properties"].as_object().unwrap() {
            // A value of no field's type is named as wrong by a field that is known, and as unknown otherwise.
            let mut input = json!({});
            for required in tool["input_schema"]["required"].as_array().unwrap().iter().filter_map(Value::as_str) {
                input[required] = match required {
                    "after_line" => json!(0),
                    "action" => json!(if field == "path" { "drop" } else { "commit" }),
                    _ => json!("abcdef1"),
                };
            }
            input[field] = json!(-1.5);
            let result = one(&project, json!({"name": tool["name"], "input": input}));
            let message = result.str("message");
            assert!(message.contains(&format!("\"{field}\"")) && !message.contains("unknown"), "{field}: {message}");
        }
    }
}

/// Runs the manual's block of code in `language`, with `editgate` on the path.
fn run_from_the_manual(project: &Project, language: &str, interpreter: &str, more: &str, args: &[&str]) -> Value {
    let page = include_str!("../../docs/agents.md");
    let block = page.rsplit(&format!("```{language}\n")).next().unwrap().split("```").next().unwrap();
    let script = [block, more].concat();
    let mut command = project.program(interpreter, &[&["-c", &script], args].concat());
    command.env("PATH", format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), project.env["PATH"].display()));
    let output = finish(command, b"");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn the_manuals_shell_wrapper_keeps_a_conversations_reads() {
    let project = Project::unread(&[("f", "a\n")]);
    let run =
        |request: Value| run_from_the_manual(&project, "sh", "sh", "", &["wrapper", "chat-1", &request.to_string()]);
    run(json!({"name": "Read", "input": {"file_path": "f"}}));
    let result = run(json!({"name": "Edit", "input": {"file_path": "f", "old_string": "a", "new_string": "b\\n"}}));
    assert_eq!((&result["is_error"], project.text("f")), (&json!(false), "b\\n\n".into()));
}

#[test]
fn the_manuals_python_wrapper_turns_tool_calls_into_tool_results() {
    let project = Project::unread(&[("f", "a\n")]);
    let usage = "gate = Gate('.', 'chat-1')\n\
        gate.run({'type': 'tool_use', 'id': '1', 'name': tools()[0]['name'], 'input': {'path': 'f'}})\n\
        print(json.dumps(gate.run({'type': 'tool_use', 'id': '2', 'name': 'rm', 'input': {'path': 'f'}})))\n\
        gate.close()\n";
    let result = run_from_the_manual(&project, "python", "python3", usage, &[]);
    assert_eq!((&result["tool_use_id"], &result["is_error"], project.exists("f")), (&json!("2"), &json!(false), false));
}

#[test]
fn a_transaction_is_verified_committed_and_restored_through_json_alone() {
    let project = Project::new(&[("f", "1\n")]).configured("[[verify]]\nrun = \"! grep BAD f\"\n");
    let (tx, write) =
        (|action| json!({"op": "tx", "action": action}), |text| json!({"op": "write", "path": "f", "content": text}));
    let requests = [
        write("2\n"),
        json!({"op": "checkpoint", "name": "start"}),
        tx("begin"),
        write("BAD\n"),
        json!({"op": "verify"}),
        write("3\n"),
        tx("commit"),
    ];
    let results = call(&project, &[], &requests);
    let codes: Vec<_> = results.iter().map(Reply::code).collect();
    assert_eq!(codes, ["ok", "ok", "ok", "held", "verify_failed", "held", "ok"]);
    one(&project, json!({"op": "diff", "rev": "start"})).says("-2\n+3");
    one(&project, json!({"op": "restore", "rev": "start", "expected_head": results[6].rev()})).succeeded();
    assert_eq!(project.text("f"), "2\n");
}

#[test]
fn a_hosts_tool_takes_the_fields_that_next_actions_name() {
    let project = Project::new(&[("f", "a\na\n"), ("empty", "")]);
    project.put("latin", b"1\n\xe9\n");
    let tool = |name: &str, input: Value| one(&project, json!({"name": name, "input": input})).succeeded();
    tool("replace", json!({"file_path": "f", "old_string": "a", "new_string": "b", "replace_all": true}));
    tool("edit_file", json!({"path": "f", "edits": [{"oldText": "b", "newText": "c", "replace_all": true}]}));
    tool("edit_file", json!({"path": "f", "edits": [{"oldText": "c", "newText": "d"}], "replace_all": true}));
    let version = project.version("empty");
    tool(
        "Edit",
        json!({"file_path": "empty", "old_string": "", "new_string": "x", "expected_version": version, "allow": ["syntax"]}),
    );
    assert_eq!((project.text("f"), project.text("empty")), ("d\nd\n".into(), "x".into()));
    tool("Read", json!({"file_path": "latin", "lines": "2:", "encoding": "latin1"})).says("2\t\u{e9}");
    tool("str_replace_editor", json!({"command": "view", "path": "latin", "lines": "2:", "encoding": "latin1"}))
        .says("2\t\u{e9}");
}

#[test]
fn a_change_sent_with_a_read_lands_unless_it_would_replace_bytes_that_are_news() {
    let p = Project::unread(&[("f", "one\n")]);
    let read = json!({"op": "read", "path": "f"});
    let after_a_read = |change: &Value| call(&p, &[], &[read.clone(), change.clone()]).remove(1);
    let write = |text: &str| json!({"op": "write", "path": "f", "content": text});
    after_a_read(&write("never read before\n")).succeeded();
    after_a_read(&write("unchanged since\n")).succeeded();
    p.remove("f");
    after_a_read(&write("missing\n")).succeeded();
    for change in [write("mine\n"), json!({"op": "rm", "path": "f"})] {
        p.put("f", p.text("f") + "typed\n");
        assert_eq!(after_a_read(&change).says("+typed").code(), "stale");
    }
    p.put("f", "typed again\n");
    let edit = json!({"op": "edit", "path": "f", "old_string": "again", "new_string": "twice"});
    let replies = call(&p, &[], &[read.clone(), edit, write("mine\n")]);
    assert_eq!((replies[1].code(), replies[2].code(), p.text("f").as_str()), ("ok", "stale", "typed twice\n"));
    p.put("f", "known\n");
    after_a_read(&json!({"op": "write", "path": "f", "content": "mine\n", "expected_version": p.version("f")}))
        .succeeded();
}

#[test]
fn a_write_sent_after_the_answer_to_a_read_is_based_on_it() {
    let p = Project::new(&[("f", "one\n")]);
    p.put("f", "typed\n");
    let mut child = p.command(&["call"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for request in [json!({"op": "read", "path": "f"}), json!({"op": "write", "path": "f", "content": "mine\n"})] {
        child.stdin.as_mut().unwrap().write_all(format!("{request}\r\n").as_bytes()).unwrap();
        Reply(serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap()).succeeded();
    }
    assert!(child.wait().unwrap().success());
}
