//! Python. Tools are called from `.venv` or the `PATH`, never through `uv run`, which would install into `.venv`.

use super::survey::{Survey, upwards};
use super::tasks::Task;
use super::{Part, Role, Tool};
use crate::base::ProjectPath;

pub(super) const MANIFESTS: &[&str] = &["pyproject.toml", "setup.cfg", "mypy.ini", ".mypy.ini", "pyrightconfig.json"];
const MARKERS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const SOURCES: &[&str] = &["*.py", "*.pyi"];
const BIN: &str = ".venv/bin";

/// Files, each with the text by which it configures the tool.
type Signs = &'static [(&'static str, &'static str)];
const RUFF: Signs = &[("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", "[tool.ruff")];
const MYPY: Signs = &[("mypy.ini", ""), (".mypy.ini", ""), ("pyproject.toml", "[tool.mypy"), ("setup.cfg", "[mypy")];
const PYRIGHT: Signs = &[("pyrightconfig.json", ""), ("pyproject.toml", "[tool.pyright")];
const WORKSPACE: Signs = &[("pyproject.toml", "[tool.uv.workspace")];

pub(super) fn propose(survey: &mut Survey<'_>) {
    let root = ProjectPath::root();
    let Some(source) = survey.first_in(&root, &["*.py"]) else { return };
    let mut parts = survey.parts(MARKERS, |survey, outer, inner| {
        // An inner part counts if it has an environment, or a checker, that the outer one lacks.
        let adds = |signs| survey.saying(&inner.dir, signs).is_some() && survey.saying(&outer.dir, signs).is_none();
        let has_environment = survey.own_tool(&inner.dir, BIN, "python").is_some_and(|path| path.starts_with(BIN));
        !has_environment && ![RUFF, MYPY, PYRIGHT].into_iter().any(adds)
    });
    if parts.is_empty() && survey.proposals.verifiers.is_empty() {
        parts.push(Part::root(source));
    }
    let Some(first) = parts.first() else { return };
    let python = ["python3", "python"].into_iter().find_map(|name| survey.tool(&root, BIN, name));
    // `py_compile` stops at the first broken file.
    let syntax = python.map(|python| format!("{python} -m compileall -q -f {{files}}"));
    let tool = Tool { name: "python syntax", role: Role::Syntax, sources: &["*.py"], manifests: &[] };
    survey.add(&Part::root(&first.manifest), &tool, syntax);

    for mut part in parts {
        part.scope = upwards(&part.dir).find(|dir| survey.saying(dir, WORKSPACE).is_some()).unwrap_or(part.scope);
        let part = survey.with_neighbours(part, MANIFESTS);
        for propose in [ruff, mypy, pyright, formatter, pytest] {
            propose(survey, &part);
        }
    }
}

fn ruff(survey: &mut Survey<'_>, part: &Part) {
    let config = upwards(&part.dir).find_map(|dir| survey.saying(&dir, RUFF));
    let ruff = survey.tool(&part.dir, BIN, "ruff");
    let Some(ruff) = ruff.or_else(|| survey.require("ruff", config?, None)) else { return };
    // It finds each file's config by itself, so an outer part's run covers this one.
    let mut outer = survey.proposals.verifiers.iter().filter(|proposal| proposal.name.starts_with("ruff"));
    if outer.any(|outer| part.dir.is_within(&outer.dir) && config.is_none_or(|config| *config == outer.found)) {
        return;
    }
    // A project that has not chosen its rules gets only those for sure faults.
    let rules = if config.is_some() { "" } else { " --select F63,F7,F82" };
    let part = Part { manifest: config.unwrap_or(&part.manifest).clone(), ..part.clone() };
    let tool = Tool { name: "ruff", role: Role::Linter, sources: SOURCES, manifests: &[] };
    survey.add_per_file(
        &part,
        &tool,
        "ruff check",
        Some(format!("{ruff} check --quiet --no-fix --force-exclude{rules} {{files}}")),
    );
}

/// Never on `{files}`: a change breaks the modules that import it.
fn mypy(survey: &mut Survey<'_>, part: &Part) {
    let Some((part, mypy)) = checker(survey, part, "mypy", MYPY, "--python-executable") else { return };
    // `pretty = true` would wrap each message over several lines.
    let mypy = mypy + " --no-pretty";
    // `mypy .` gives up on two modules of one name, such as the `tests` of two members.
    let packages = survey.named(&["__init__.py"]).into_iter().map(ProjectPath::parent);
    let packages = packages.filter(|dir| dir.is_within(&part.dir) && *dir != part.dir);
    let outermost = packages.filter(|dir| survey.file(&dir.parent(), "__init__.py").is_none());
    let packages: Vec<_> = outermost.map(|dir| part.word(&dir)).collect();
    // What the config names comes first: the project has chosen not to check the rest.
    let is_target = |line: &str| ["files", "packages", "modules"].iter().any(|key| line.starts_with(key));
    let has_targets = survey.text(&part.manifest).lines().any(is_target);
    let options =
        ["--strict", "--ignore-missing-imports", "--check-untyped-defs", "--config-file ", "-p ", "--package "];
    let of_task = |task: &Task| {
        let has_paths = !task.paths(survey, &part).is_empty() || !task.options(&options[4..]).is_empty();
        let whole = if has_paths || has_targets { "" } else { " ." };
        let arguments = if task.options(&options[4..]).is_empty() {
            task.arguments(survey, &part, &options)
        } else {
            task.options(&options)
        };
        Some(format!("{mypy}{arguments}{whole}")).filter(|_| !arguments.is_empty())
    };
    let mut tasks = survey.tasks(&part, "mypy");
    tasks.sort_by_cached_key(|task| std::cmp::Reverse(task.reach(survey, &part)));
    let mut commands = Vec::from_iter(tasks.iter().find_map(of_task));
    commands.extend(has_targets.then(|| mypy.clone()));
    commands.push(format!("{mypy} ."));
    commands.extend((!packages.is_empty()).then(|| format!("{mypy} {}", packages.join(" "))));
    let manifests = &["pyproject.toml", "setup.cfg", "mypy.ini", ".mypy.ini"];
    survey.add(&part, &Tool { name: "mypy", role: Role::Compiler, sources: SOURCES, manifests }, commands);
}

fn pyright(survey: &mut Survey<'_>, part: &Part) {
    let Some((part, pyright)) = checker(survey, part, "pyright", PYRIGHT, "--pythonpath") else { return };
    let manifests = &["pyproject.toml", "pyrightconfig.json"];
    // PyPI's wrapper would otherwise ask the network for a newer version.
    let tasks =
        survey.tasks(&part, "pyright").into_iter().filter(|task| !task.0.iter().any(|word| word == "--verifytypes"));
    let arguments = tasks.map(|task| task.arguments(survey, &part, &[])).next().unwrap_or_default();
    let command = format!("PYRIGHT_PYTHON_IGNORE_WARNINGS=1 {pyright}{arguments}");
    survey.add(&part, &Tool { name: "pyright", role: Role::Compiler, sources: SOURCES, manifests }, [command]);
}

/// If the part configures or runs a type checker: the part as found by that config, and a command that sees its packages.
fn checker(survey: &mut Survey<'_>, part: &Part, name: &str, signs: Signs, option: &str) -> Option<(Part, String)> {
    let is_run = || survey.tasks(part, name).iter().any(|task| !task.paths(survey, part).is_empty());
    let manifest = survey.saying(&part.dir, signs).or_else(|| is_run().then_some(&part.manifest))?.clone();
    let program = survey.own_tool(&part.dir, BIN, name).or_else(|| survey.tool(&part.dir, super::node::BIN, name));
    let program = survey.require(name, &manifest, program)?;
    let python = survey.own_tool(&part.dir, BIN, "python").map(|python| format!(" {option} {python}"));
    Some((Part { manifest, ..part.clone() }, program + &python.unwrap_or_default()))
}

fn formatter(survey: &mut Survey<'_>, part: &Part) {
    let formatters: [(&str, &str, Signs); 2] = [
        (
            "ruff format",
            " format --diff --quiet --force-exclude",
            &[("pyproject.toml", "[tool.ruff.format"), ("ruff.toml", "[format")],
        ),
        ("black", " --check --quiet --diff", &[("pyproject.toml", "[tool.black")]),
    ];
    let is_used = |(name, _, signs): &(&str, &str, Signs)| {
        !survey.tasks(part, name).is_empty() || survey.saying(&part.dir, signs).is_some()
    };
    let Some((name, options, _)) = formatters.into_iter().find(is_used) else { return };
    let program = survey.tool(&part.dir, BIN, name.split(' ').next().unwrap_or(name));
    let tool = Tool { name, role: Role::Format, sources: SOURCES, manifests: &[] };
    survey.add_per_file(part, &tool, name, program.map(|program| format!("{program}{options} {{files}}")));
}

fn pytest(survey: &mut Survey<'_>, part: &Part) {
    let paths = survey.tasks(part, "pytest").first().map(|task| task.arguments(survey, part, &[])).unwrap_or_default();
    let command = survey.tool(&part.dir, BIN, "pytest").map(|pytest| format!("{pytest} -q{paths}"));
    let tool = Tool { name: "pytest", role: Role::Tests, sources: &["*.py"], manifests: &["pyproject.toml"] };
    survey.add(part, &tool, command);
}
