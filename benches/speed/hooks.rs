//! What Claude Code's hooks cost, beside doover's and beside a Stop hook that simply runs the verifier.

use std::cell::Cell;
use std::time::Instant;

use serde_json::{Value, json};

use crate::subject::{EDITGATE, FILE, Subject, is_installed};
use crate::{Job, race};

const CHANGED: &str = "d0/e0/f0.txt";

/// One conversation in a project.
struct Agent {
    subject: Subject,
    /// The hook's command line for an event, if the tool has a hook for it.
    hook: fn(&str) -> Option<[&'static str; 3]>,
    calls: Cell<usize>,
}

impl Agent {
    fn with_editgate(subject: Subject) -> Agent {
        Agent { subject, hook: |_| Some([EDITGATE, "hook", "claude"]), calls: Cell::new(0) }
    }

    fn with_doover(subject: Subject) -> Agent {
        let hook = |event: &str| match event {
            "PreToolUse" => Some(["doover", "hook", "pre"]),
            "PostToolUse" => Some(["doover", "hook", "post"]),
            _ => None,
        };
        Agent { subject, hook, calls: Cell::new(0) }
    }

    fn tell(&self, name: &str, mut event: Value) {
        let Some([program, args @ ..]) = (self.hook)(name) else { return };
        event["hook_event_name"] = name.into();
        event["session_id"] = "bench".into();
        event["cwd"] = json!(self.subject.root);
        self.subject.feed(program, &args, &event.to_string());
    }

    fn use_tool(&self, tool: &str, input: Value, act: impl FnOnce()) {
        let id = format!("call-{}", self.calls.replace(self.calls.get() + 1));
        let mut event = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        self.tell("PreToolUse", event.clone());
        act();
        (event["tool_response"], event["duration_ms"]) = (json!({}), 1.into());
        self.tell("PostToolUse", event);
    }

    /// Only the hooks get the command. `act` does its work, so that no shell is timed.
    fn pretend(&self, command: &str, act: impl FnOnce()) {
        self.use_tool("Bash", json!({"command": command}), act);
    }

    fn shell(&self, command: &str) {
        self.pretend(command, || self.subject.run("sh", &["-c", command]));
    }

    fn change_a_file(&self, command: &str) {
        self.pretend(command, || self.subject.put(CHANGED, &self.subject.step().1));
    }

    fn edit(&self) {
        let (file, new) = (self.subject.root.join(FILE), self.subject.step().1);
        let text = std::fs::read_to_string(&file).unwrap();
        let old = text.lines().next().unwrap();
        let write = || self.subject.put(FILE, &text.replacen(old, &new, 1));
        self.use_tool("Edit", json!({"file_path": file, "old_string": old, "new_string": new}), write);
    }

    fn turn(&self, work: impl FnOnce()) {
        self.tell("UserPromptSubmit", json!({"prompt": format!("Prompt {}", self.calls.get())}));
        work();
        self.tell("Stop", json!({}));
    }
}

/// With a `node_modules` as large as the project, and a `.env`.
fn installed(files: usize) -> Subject {
    let subject = Subject::new(files, 750);
    subject.put(".git/info/exclude", "node_modules\n.env\n");
    subject.put(".env", "KEY=1\n");
    (0..files).for_each(|n| subject.put(&format!("node_modules/p{}/f{n}.js", n / 25), "x\n"));
    subject.run("sync", &[]);
    subject
}

pub fn around_calls() {
    for (files, rounds) in [(2_000, 40), (50_000, 11)] {
        println!("  {files} files");
        let ours = Agent::with_editgate(installed(files));
        let peer = is_installed("doover").then(|| Agent::with_doover(installed(files)));
        let status = || ours.subject.git_status();
        let compare = |name: &str, rounds, call: &dyn Fn(&Agent)| {
            let (own, peers) = (|| call(&ours), || peer.iter().for_each(call));
            let mut jobs: Vec<Job<'_>> = vec![(name, &own), ("git status", &status)];
            jobs.extend(peer.is_some().then_some(("doover", &peers as &dyn Fn())));
            race(rounds, &jobs);
        };
        compare("a command that only reads", rounds, &|it| it.pretend("grep -rn count a | head -5", || ()));
        compare("one that names its file", rounds, &|it| it.change_a_file(&format!("echo x > {CHANGED}")));
        compare("a script", 5, &|it| it.change_a_file("python3 tool.py"));
        race(rounds, &[("the host's own edit", &|| ours.edit()), ("git status", &status)]);
    }
}

pub fn stop() {
    const VERIFIER: &str = "sleep 2";
    let with_verifier = |files, run: &str| {
        let subject = Subject::new(files, 750);
        subject.put(".editgate.toml", &format!("[[verify]]\nrun = \"{run}\"\nwhen = \"finish\"\n"));
        subject.run("sh", &["-c", "git add -A && git commit -qm checks && git init -q --bare ../remote"]);
        subject
    };
    let ours = Agent::with_editgate(with_verifier(2_000, VERIFIER));
    let plain = Agent {
        hook: |event| (event == "Stop").then_some(["sh", "-c", "cat >/dev/null; sleep 2"]),
        ..Agent::with_editgate(with_verifier(2_000, VERIFIER))
    };
    let commands = [&format!("echo more >> {CHANGED}"), "git commit -qam work", "git push -q ../remote HEAD"];
    let work = |it: &Agent| it.turn(|| commands.iter().for_each(|command| it.shell(command)));
    race(5, &[("a turn that commits and pushes", &|| work(&ours)), ("with a plain Stop hook", &|| work(&plain))]);
    let read = |it: &Agent| it.turn(|| it.shell("git log -1"));
    race(5, &[("a turn that only reads", &|| read(&ours)), ("with a plain Stop hook", &|| read(&plain))]);

    let ours = Agent::with_editgate(with_verifier(50_000, "true"));
    ours.shell(commands[0]);
    let (stop, status) = (|| ours.tell("Stop", json!({})), || ours.subject.git_status());
    race(11, &[("a repeated stop, 50,000 files", &stop), ("git status", &status)]);
}

/// Ten times the usual sizes.
pub fn extremes() {
    let ours = Agent::with_editgate(Subject::new(200_000, 750));
    let began = Instant::now();
    ours.tell("UserPromptSubmit", json!({"prompt": "Begin"}));
    println!("  {:32}{:8.1} ms", "the first hook, 200,000 files", began.elapsed().as_secs_f64() * 1e3);
    let (script, status) = (|| ours.change_a_file("python3 tool.py"), || ours.subject.git_status());
    race(5, &[("a script then", &script), ("git status", &status)]);

    let ours = Agent::with_editgate(Subject::new(100, 750));
    let code = String::from_iter((0..200_000).map(|n| format!("function f{n}(a){{return a+{}}};", n % 97)));
    let build = || ours.subject.put("app.min.js", &format!("{}{code}", ours.subject.step().1));
    let commit = || {
        build();
        ours.subject.run("sh", &["-c", "git add -A && git commit -qm build"]);
    };
    commit();
    race(7, &[("a script that changes a 6 MB line", &|| ours.pretend("python3 build.py", build))]);

    let [old, new] = [1_000, 10].map(|turns| {
        let agent = Agent::with_editgate(Subject::new(100, 750));
        (0..turns).for_each(|_| agent.turn(|| agent.change_a_file("python3 tool.py")));
        agent.subject.run("git", &["commit", "-qam", "work"]);
        agent.turn(|| agent.change_a_file("python3 tool.py"));
        agent.subject
    });
    let [after_many, after_few] = [&old, &new].map(|subject| || subject.run(EDITGATE, &["status"]));
    race(20, &[("status after 1,000 turns", &after_many), ("status after 10", &after_few)]);
}
