//! `init`.

use super::verifier;
use crate::support::Project;

/// Fails with a finding for each line that has "bad" in it, or is spoiled, in the files below with a given ending.
const CHECKER: &str = "! grep -rn -e bad -e spoiled --include='*.ENDING' .";

impl Project {
    /// Puts a script in place of a tool, at `path` from the root. `../bin` comes first on the `PATH`.
    fn stand_in(&mut self, path: &str, script: &str) {
        self.put(path, format!("#!/bin/sh\n{script}\n"));
        self.chmod(path, 0o755);
        let path = format!("{}/bin:{}", self.scratch.display(), std::env::var("PATH").unwrap());
        self.env.insert("PATH".into(), path.into());
    }

    fn verifiers(&self) -> Vec<toml::Table> {
        let mut config: toml::Table = self.text(".editgate.toml").parse().unwrap();
        config.remove("verify").map_or_else(Vec::new, |tables| tables.try_into().unwrap())
    }

    #[track_caller]
    fn verifier(&self, name: &str) -> toml::Table {
        let found = self.verifiers().into_iter().find(|table| table["name"].as_str() == Some(name));
        found.unwrap_or_else(|| panic!("no {name} in {}", self.text(".editgate.toml")))
    }
}

#[test]
fn a_cargo_project_in_a_subdirectory_gets_a_verifier_and_a_warm_stage() {
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("core/Cargo.toml", manifest), ("core/src/lib.rs", "pub const N: u8 = 1;\n")]);
    assert_eq!(project.ok(&["init"])["warnings"], serde_json::json!([]));
    project.in_stage("test -d core/target");
    project.no_edit("verify_failed", "core/src/lib.rs", "= 1", "= missing", &[]);
    project.edit("core/src/lib.rs", "= 1", "= 2", &[]);
}

#[test]
fn python_and_node_sources_are_checked() {
    let files = [
        ("pyproject.toml", ""),
        ("a.py", "a = 1\n"),
        ("package.json", "{}"),
        ("a.js", "let a = 1\n"),
        ("b.js", "let b = 1\n"),
    ];
    let project = Project::new(&files);
    project.ok(&["init"]);
    project.no_edit("verify_failed", "a.py", "= 1", "= (", &[]);
    project.refused("verify_failed", &["run", "sh", "-c", "echo > a.js; echo '(' > b.js"]);
    project.edit("b.js", "= 1", "= 2", &[]);
    project.edit("b.js", "let", "export const", &[]);
    project.no_edit("verify_failed", "b.js", "= 2", "= (;", &[]).says("b.js");
    project.ok(&["write", "sloppy.js", "--text", "with (Math) { module.exports = PI }\n"]);
}

#[test]
fn only_installed_tools_are_proposed() {
    let mut project = Project::unread(&[("go.mod", "module a\n"), ("a.go", "package a\n"), ("Cargo.toml", "")]);
    project.env.insert("PATH".into(), project.scratch.join("bin").into());
    assert!(
        project
            .ok(&["init"])
            .says("no verifier")
            .says("cargo (for Cargo.toml), go (for go.mod)")
            .warned("tool_missing")
    );
    project.remove(".editgate.toml");

    project.put("../bin/go", "#!/bin/sh\nread -r line < a.go; test \"$1 $line\" = 'build package a'\n");
    project.chmod("../bin/go", 0o755);
    project.ok(&["init"]).says("1 verifier");
    let config = project.text(".editgate.toml");
    assert!(config.contains("\nrun = \"go build") && !config.contains("cargo"), "{config}");
}

#[test]
fn what_is_commented_out_is_valid_once_switched_on() {
    let project = Project::unread(&[]);
    project.ok(&["init"]);
    let is_setting =
        |line: &&str| line.starts_with('[') || line.split_once(" = ").is_some_and(|(key, _)| !key.contains(' '));
    let config = project.text(".editgate.toml");
    let settings: Vec<_> = config.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_setting).collect();
    project.put(".editgate.toml", settings.join("\n"));
    project.refused("protected", &["read", ".env"]);
}

#[test]
fn it_makes_a_project_outside_git_and_never_replaces_a_config() {
    let project = Project::plain();
    assert_eq!(project.ok(&["init"])["write_applied"], true);
    project.ok(&["write", "f", "--text", "f"]);
    project.put(".editgate.toml", "not even toml");
    assert_eq!(project.json(&["init"]).code(), "exists");
    assert_eq!(project.text(".editgate.toml"), "not even toml");
}

#[test]
fn each_part_of_a_monorepo_gets_one_verifier_in_its_directory() {
    let mut project = Project::unread(&[
        ("go.mod", ""),
        ("a.go", ""),
        ("services/[api] v2/go.mod", ""),
        ("services/[api] v2/a.go", ""),
        ("services/uses/go.mod", "replace a => ../..\n"),
        ("services/uses/a.go", ""),
        ("testdata/go.mod", ""),
        ("testdata/a.go", ""),
        ("native/rust/Cargo.toml", "[workspace]\nexclude = [\"apart\"]\n"),
        ("native/rust/member/Cargo.toml", ""),
        ("native/rust/member/lib.rs", ""),
        ("native/rust/apart/Cargo.toml", ""),
        ("native/rust/apart/lib.rs", ""),
        ("java/pom.xml", "<module>core</module>"),
        ("java/core/pom.xml", ""),
        ("java/core/A.java", ""),
        ("app/settings.gradle", ""),
        ("app/lib/build.gradle", ""),
        ("app/lib/A.java", ""),
    ]);
    for (tool, ending) in [("../bin/go", "go"), ("../bin/cargo", "rs"), ("../bin/mvn", "java"), ("app/gradlew", "java")]
    {
        project.stand_in(tool, &CHECKER.replace("ENDING", ending));
    }
    project.ok(&["init"]).says("for java/pom.xml").says("init --stepwise");
    let names: Vec<_> = project.verifiers().iter().map(|table| table["name"].as_str().unwrap().to_owned()).collect();
    let cargo = "cargo check in native/rust, cargo check in native/rust/apart";
    assert_eq!(
        names.join(", "),
        format!("{cargo}, go, go in services/[api] v2, go in services/uses, maven in java, gradle in app")
    );
    assert_eq!(project.verifier("go in services/uses")["paths"][0].as_str(), Some("*.go"));
    assert_eq!(project.verifier("maven in java")["dir"].as_str(), Some("java"));
    assert!(project.verifier("gradle in app")["run"].as_str().unwrap().contains("gradlew --no-daemon"));
    let reply = project.ok(&["write", "services/[api] v2/b.go", "--text", "good\n"]);
    assert_eq!(reply["verifiers"][1]["name"], "go in services/[api] v2");
}

#[test]
fn a_verifier_with_old_findings_is_kept_and_one_that_is_of_no_use_is_commented_out() {
    let mut project = Project::new(&[("go.mod", ""), ("a.go", "bad\ngood\n")]);
    for (script, why) in [("exit 1", "no finding"), ("exit 127", "be started"), ("cat go.mod", "broken files")] {
        project.stand_in("../bin/go", script);
        project.ok(&["init"]).says("commented out");
        assert!(project.verifiers().is_empty() && project.text(".editgate.toml").contains(why));
        project.remove(".editgate.toml");
    }
    project.stand_in("../bin/go", &CHECKER.replace("ENDING", "go"));
    project.ok(&["init"]).says("1 old finding");
    project.edit("a.go", "good", "fine", &[]);
    project.no_edit("verify_failed", "a.go", "fine", "bad too", &[]);
}

#[test]
fn stepwise_leaves_a_slow_compiler_for_the_finish_and_syntax_checks_refusing() {
    let mut project =
        Project::new(&[("go.mod", ""), ("a.go", ""), ("setup.py", ""), ("b.py", "(\n"), ("c.py", "c = 1\n")]);
    project.stand_in("../bin/go", &format!("grep -q spoiled a.go || sleep 2; {}", CHECKER.replace("ENDING", "go")));
    project.ok(&["init", "--stepwise"]);
    assert_eq!(project.verifier("go")["when"].as_str(), Some("finish"));
    assert!(project.text(".editgate.toml").contains("\n[recovery]\nmode = \"on\"\n"));
    project.refused("verify_failed", &["run", "sh", "-c", "echo >> b.py; echo '(' > c.py"]).says("c.py");
    project.ok(&["run", "sh", "-c", "echo >> b.py; echo >> c.py"]);
}

#[test]
fn stepwise_prints_what_an_existing_config_lacks() {
    let table = |name, command| verifier(command) + &format!("name = \"{name}\"\npaths = [\"*.py\"]\n");
    let config = table("syntax", "python3 -m py_compile {files}")
        + &table("slow", "sleep 2; grep -q 1 a.py")
        + &table("words", "! grep -q TODO {files}")
        + &table("format", "true")
        + "fix = true\n";
    let project = Project::unread(&[("a.py", "a = 1\n")]).configured(&config);
    let reply = project.ok(&["init", "--stepwise"]);
    reply.says(
        "in [[verify]] number 1, `syntax`, set:\n  run = \"python3 -m compileall -q -f {files} \"\n  only_new = true\n\
         in [[verify]] number 2, `slow`, set:\n  when = \"finish\"\nin [recovery], set:\n  mode = \"on\"\n",
    );
    assert_eq!((&reply["write_applied"], project.text(".editgate.toml")), (&false.into(), config));
}

#[test]
fn setup_recommends_stepwise_while_there_is_no_config() {
    let project = Project::unread(&[]);
    project.ok(&["setup", "claude"]).says("init --stepwise");
    assert!(!project.configured("").ok(&["setup", "claude"]).content().contains("init"));
}

#[test]
fn cargo_goes_on_past_a_crate_with_an_old_error() {
    let package = |name| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    let mut project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n"),
        ("a/Cargo.toml", &package("a")),
        ("a/src/lib.rs", "pub const A: u8 = old;\n"),
        ("b/Cargo.toml", &package("b")),
        ("b/src/lib.rs", "pub const B: u8 = 1;\n"),
    ]);
    project.env.insert("CARGO_BUILD_JOBS".into(), "1".into());
    project.ok(&["init"]);
    project.no_edit("verify_failed", "b/src/lib.rs", "= 1", "= missing", &[]);
    project.edit("b/src/lib.rs", "= 1", "= 2", &[]);
}
