//! Verifiers that let work through in steps: `hold`, `finish`, `only_new` and `dir`.

mod commits;
mod finish;
mod hold;
mod model;
mod only_new;
mod verdicts;

use serde_json::{Value, json};

use crate::support::{Project, finish};

const CLEAN: &str = "top\nmiddle\nbottom\n";
const FLAWED: &str = "top\nuse old\nmiddle\nuse older\nbottom\n";

/// `use x` and `import x` need each other, in whichever files they are. `crash` makes it crash, and `unfinished` stop early.
const LINT: &str = r#"
echo run >>"$(dirname "$0")/runs"
[ $# -gt 0 ] || set -- $(find . -name '*.src' | sort)
awk '
    $1 == "crash" { crashed = 1 }
    $1 == "unfinished" { stop = FILENAME ":" FNR }
    $1 == "use" || $1 == "import" { n++; at[n] = FILENAME ":" FNR; verb[n] = $1; name[n] = $2; has[$1, $2] = 1 }
    END {
        if (crashed) { print "internal error"; exit 2 }
        if (stop) { print stop ":1: error: invalid syntax\nFound 1 error (errors prevented further checking)"; exit 2 }
        for (i = 1; i <= n; i++) {
            if (verb[i] == "use" && !has["import", name[i]]) { print at[i] ":1: error: undefined <" name[i] ">"; bad = 1 }
            if (verb[i] == "import" && !has["use", name[i]]) { print at[i] ":1: error: unused <" name[i] ">"; bad = 1 }
        }
        exit bad
    }' "$@" /dev/null
"#;

/// A project with the verifier `lint`, which takes `arguments` and has the further `keys`.
fn linted(files: &[(&str, &str)], arguments: &str, keys: &str) -> Project {
    let project = Project::new(files);
    let script = project.scratch.join("lint.sh");
    std::fs::write(&script, LINT).unwrap();
    let run = format!("sh {} {arguments}", script.display());
    project.configured(&format!("[[verify]]\nname = 'lint'\nrun = '{run}'\npaths = ['*.src']\n{keys}\n"))
}

impl Project {
    fn lint_runs(&self) -> usize {
        std::fs::read_to_string(self.scratch.join("runs")).unwrap_or_default().lines().count()
    }

    fn listed(&self, session: &str, field: &str) -> Value {
        self.ok(&["--session", session, "status"])[field].clone()
    }

    /// The hook's exit status, and all that it printed.
    fn send_event(&self, mut event: Value) -> (i32, String) {
        (event["session_id"], event["cwd"]) = ("s".into(), json!(self.root));
        let output = finish(self.command(&["hook", "claude"]), event.to_string());
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    /// Why the agent of session `s` may not stop.
    fn stop_reason(&self) -> Option<String> {
        let (status, reason) = self.send_event(json!({"hook_event_name": "Stop"}));
        assert!(
            status == 2 || status == 0 && (reason.is_empty() || reason.contains("editgate (turn): ")),
            "{status}: {reason}"
        );
        (status == 2).then_some(reason)
    }

    /// An edit by the host's own tool. Gives what the agent is told afterwards.
    #[track_caller]
    fn host_edit(&self, path: &str, old: &str, new: &str) -> String {
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        let send = |name| self.send_event(json!({"hook_event_name": name, "tool_name": "Edit", "tool_input": input}));
        assert_eq!(send("PreToolUse"), (0, String::new()));
        self.put(path, self.text(path).replacen(old, new, 1));
        send("PostToolUse").1
    }
}

#[test]
fn a_verifier_runs_in_its_directory_with_files_named_from_there() {
    for mount in ["auto", "never"] {
        let config = format!(
            "stage.mount = '{mount}'\n[[verify]]\nrun = 'test -f own && echo {{files}} && cat {{files}}'\ndir = 'web/'\n"
        );
        let project = Project::new(&[("web/own", "1\n"), ("top", "1\n")]).configured(&config);
        assert_eq!(project.edit("web/own", "1", "2", &[])["verifiers"][0]["output"], "./own\n2\n");
        assert_eq!(project.edit("top", "1", "3", &[])["verifiers"][0]["output"], "../top\n3\n");
    }
}

#[test]
fn a_directory_may_come_and_go_with_a_change_but_not_be_misspelled() {
    let config = |dir| format!("[[verify]]\nrun = '! grep -r BAD .'\ndir = '{dir}'\npaths = ['web']\n");
    let project = Project::new(&[("top", "1\n")]).configured(&config("web"));
    project.refused("verify_failed", &["write", "web/a", "--text", "BAD\n"]);
    project.ok(&["write", "web/a", "--text", "good\n"]);
    project.ok(&["rm", "web/a"]);
    project.put(".editgate.toml", config("wbe"));
    project.refused("verify_unavailable", &["write", "web/a", "--text", "good\n"]).says("wbe, is missing");
    project.put(".editgate.toml", config("../web"));
    assert_eq!(project.json(&["verify"]).says("`dir`").code(), "bad_config");
}

#[test]
fn a_plain_verifier_refuses_and_names_the_key_that_would_help() {
    let project = linted(&[("a.src", CLEAN)], "", "");
    project.no_edit("verify_failed", "a.src", "top", "use x", &[]).says("on_fail = \"hold\"");
    project.put("b.src", FLAWED);
    project.no_edit("already_failing", "a.src", "top", "first", &[]).says("only_new = true");
}

#[test]
fn init_does_not_advise_only_new_for_a_chain_of_commands() {
    let advice = linted(&[("a.src", FLAWED)], "&& true", "").ok(&["init", "--stepwise"]);
    assert!(
        !advice.says("split [[verify]] number 1").content().contains("\n  only_new = true"),
        "{}",
        advice.content()
    );
}
