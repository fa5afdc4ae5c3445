//! An agent's loop with editgate inside: `cargo run --example harness --no-default-features`.
//!
//! A list of tool calls stands in for the model. The harness passes each on as it comes, with a deadline, and makes a
//! change of its own through the typed requests.

use std::time::{Duration, Instant};

use editgate::{Change, Client, Code, Outcome};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    std::fs::write(project.path().join(".editgate.toml"), "[[verify]]\nrun = \"sh -n {files}\"\npaths = [\"*.sh\"]\n")?;
    std::fs::write(project.path().join("greet.sh"), "echo \"Hello\"\n")?;
    let session = Client::new(project.path(), "conversation-1");

    let tool_calls = [
        json!({"name": "Read", "input": {"file_path": "greet.sh"}}),
        json!({"name": "Edit", "input": {"file_path": "greet.sh", "old_string": "Hello\"", "new_string": "Welcome"}}),
        json!({"name": "Edit", "input": {"file_path": "greet.sh", "old_string": "Hello", "new_string": "Welcome"}}),
    ];
    for call in tool_calls {
        let outcome = session.with_deadline(Instant::now() + Duration::from_secs(60)).call(call);
        println!("[{}] {}", outcome.code(), outcome.content());
    }

    // A person saves the file, so the session's view of it is old.
    std::fs::write(project.path().join("greet.sh"), "echo \"Welcome\"\necho \"Goodbye\"\n")?;
    let header = Change::new().insert("greet.sh", 0, "#!/bin/sh").message("Name the interpreter");
    let landed = match session.apply(&header) {
        Err(stale) if stale.code() == Code::Stale => {
            println!("[stale] {}", Outcome::from(stale).content());
            session.read("greet.sh")?;
            session.apply(&header)?
        }
        other => other?,
    };
    println!("[{}] {}", landed.code, landed.content);
    println!("[undo] {}", session.undo()?.content);
    Ok(())
}

#[test]
fn it_runs_to_its_end() {
    main().unwrap();
}
