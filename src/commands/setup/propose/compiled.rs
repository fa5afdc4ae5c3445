//! Cargo, Go, Maven, Gradle and CMake. Each is told to go on after an error, or an old one would hide all that follow.

use super::survey::{Survey, is_installed, resolve, upwards};
use super::{CACHE, MAKE_CACHE, Part, Role, Tool};

const CARGO: Tool = compiler("cargo check", &["*.rs"], &["Cargo.toml", "Cargo.lock"]);
const GO: Tool = compiler("go", &["*.go"], &["go.mod", "go.sum", "go.work"]);
const JVM: &[&str] = &["*.java", "*.kt", "*.groovy", "*.scala"];
const MAVEN: Tool = compiler("maven", JVM, &["pom.xml"]);
const GRADLE: Tool = compiler("gradle", JVM, &["*.gradle", "*.gradle.kts", "gradle.properties", "*.versions.toml"]);
const C: &[&str] = &["*.c", "*.h", "*.cc", "*.hh", "*.cpp", "*.hpp", "*.cxx", "*.hxx", "*.inc", "*.inl"];
const CMAKE: Tool = compiler("cmake", C, &["CMakeLists.txt", "*.cmake"]);

const fn compiler(name: &'static str, sources: &'static [&str], manifests: &'static [&str]) -> Tool<'static> {
    Tool { name, role: Role::Compiler, sources, manifests }
}

pub(super) fn manifests() -> impl Iterator<Item = &'static [&'static str]> {
    [CARGO, GO, MAVEN, GRADLE, CMAKE].into_iter().map(|tool| tool.manifests)
}

pub(super) fn propose(survey: &mut Survey<'_>) {
    for propose in [cargo, go, maven, gradle, cmake] {
        propose(survey);
    }
}

fn cargo(survey: &mut Survey<'_>) {
    for part in survey.parts(&["Cargo.toml"], is_cargo_member) {
        if !survey.has("cargo", &part) {
            continue;
        }
        let part = survey.with_neighbours(part, &["Cargo.toml"]);
        // The last is for cargo before 1.74, and for members that only build elsewhere.
        let options = [" --workspace --all-targets --keep-going", " --workspace --keep-going", ""];
        let mut options = Vec::from(options.map(String::from));
        // Code behind a feature is compiled only on request.
        let mut own =
            ["check", "test", "clippy", "build"].into_iter().flat_map(|it| survey.tasks(&part, &format!("cargo {it}")));
        if own.any(|task| task.0.iter().any(|word| word == "--all-features" || word.starts_with("--features"))) {
            options.insert(0, format!("{} --all-features", options[0]));
        }
        let checks = options.iter().map(|options| format!("cargo check --quiet{options}"));
        let tasks = survey.tasks(&part, "cargo clippy");
        // Clippy checks all that the compiler does. Only a project that fails on its warnings has chosen to obey them.
        let strict = tasks.iter().find(|task| {
            ["-D warnings", "-Dwarnings", "--deny warnings", "--deny=warnings"]
                .iter()
                .any(|it| task.0.join(" ").contains(it))
        });
        let clippy = strict
            .filter(|_| is_installed("cargo-clippy"))
            .map(|_| options.iter().map(|options| format!("cargo clippy --quiet{options} -- -D warnings")));
        let name = if clippy.is_some() { "cargo clippy" } else { CARGO.name };
        survey.add(&part, &Tool { name, ..CARGO }, clippy.into_iter().flatten().chain(checks));
        let is_formatted = !survey.tasks(&part, "cargo fmt").is_empty()
            || ["rustfmt.toml", ".rustfmt.toml"].iter().any(|name| survey.file(&part.dir, name).is_some());
        let format = Tool { name: "cargo fmt", role: Role::Format, sources: &["*.rs"], manifests: &[] };
        survey.add(&part, &format, is_formatted.then_some("cargo fmt --all --check"));
        let tests = Tool { name: "cargo test", role: Role::Tests, ..CARGO };
        survey.add(&part, &tests, ["cargo test --quiet --workspace --no-fail-fast"]);
    }
}

/// Cargo refuses to build a package below a workspace unless it is a member, is excluded or has its own workspace.
fn is_cargo_member(survey: &Survey<'_>, outer: &Part, inner: &Part) -> bool {
    let workspace = |part: &Part| survey.text(&part.manifest).parse::<toml::Table>().ok()?.remove("workspace");
    let Some(around) = workspace(outer).filter(|_| workspace(inner).is_none()) else { return false };
    let excluded = around.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
    !excluded.filter_map(|dir| resolve(&outer.dir, dir.as_str()?)).any(|dir| inner.dir.is_within(&dir))
}

/// `./...` stops at the next `go.mod`, also in a workspace.
fn go(survey: &mut Survey<'_>) {
    for mut part in survey.parts(&["go.mod"], |_, _, _| false) {
        if !survey.has("go", &part) {
            continue;
        }
        part.scope = upwards(&part.dir).find(|dir| survey.file(dir, "go.work").is_some()).unwrap_or(part.scope);
        let part = survey.with_neighbours(part, &["go.mod"]);
        survey.add(&part, &GO, ["go vet ./...", "go build -o /dev/null ./..."]);
        let format = Tool { name: "gofmt", role: Role::Format, sources: &["*.go"], manifests: &[] };
        survey.add(&part, &format, is_installed("gofmt").then_some("! gofmt -d {files} 2>&1 | grep ."));
        survey.add(&part, &Tool { name: "go test", role: Role::Tests, ..GO }, ["go test ./..."]);
    }
}

fn maven(survey: &mut Survey<'_>) {
    let is_module = |survey: &Survey<'_>, outer: &Part, _: &Part| survey.text(&outer.manifest).contains("<module>");
    for part in survey.parts(&["pom.xml"], is_module) {
        let Some(mvn) = wrapper_or(survey, &part, "mvnw", "mvn") else { continue };
        let part = survey.with_neighbours(part, MAVEN.manifests);
        let run = |goal| format!("{mvn} --batch-mode --quiet --fail-at-end {goal}");
        survey.add(&part, &MAVEN, ["test-compile", "compile"].map(run));
        survey.add(&part, &Tool { name: "maven test", role: Role::Tests, ..MAVEN }, [run("test")]);
    }
}

fn gradle(survey: &mut Survey<'_>) {
    let markers = ["settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"];
    let has_settings = |part: &Part| part.manifest.name().starts_with("settings");
    let is_included = |_: &Survey<'_>, outer: &Part, inner: &Part| has_settings(outer) && !has_settings(inner);
    for part in survey.parts(&markers, is_included) {
        let Some(gradle) = wrapper_or(survey, &part, "gradlew", "gradle") else { continue };
        let part = survey.with_neighbours(part, GRADLE.manifests);
        // A daemon that was started outside the stage reads the project. Kotlin's compiler has one of its own.
        let kotlin = survey.first_in(&part.dir, &["*.kt"]).map(|_| " -Pkotlin.compiler.execution.strategy=in-process");
        let options = format!("--no-daemon --quiet --console=plain --continue{}", kotlin.unwrap_or_default());
        let run = |task| format!("{gradle} {options} {task}");
        survey.add(&part, &GRADLE, ["testClasses", "classes"].map(run));
        survey.add(&part, &Tool { name: "gradle test", role: Role::Tests, ..GRADLE }, [run("test")]);
    }
}

fn wrapper_or(survey: &mut Survey<'_>, part: &Part, wrapper: &str, program: &str) -> Option<String> {
    survey.own_tool(&part.dir, ".", wrapper).or_else(|| survey.has(program, part).then(|| program.to_owned()))
}

/// It configures each time, so that a `file(GLOB)` finds a new file.
fn cmake(survey: &mut Survey<'_>) {
    for part in survey.parts(&["CMakeLists.txt"], |_, _, _| true) {
        if !survey.has("cmake", &part) {
            continue;
        }
        let part = survey.with_neighbours(part, CMAKE.manifests);
        let generators = [("ninja", "Ninja", "-k 0 --quiet"), ("make", "'Unix Makefiles'", "-k -s")];
        let installed = generators.into_iter().filter(|(program, ..)| is_installed(program));
        let commands = installed.map(|(program, generator, options)| {
            let build = format!("{CACHE}/{program}");
            format!(
                "{MAKE_CACHE} &&\ncmake -S . -B {build} -G {generator} >/dev/null &&\ncmake --build {build} -- {options}"
            )
        });
        survey.add(&part, &CMAKE, commands);
    }
}
