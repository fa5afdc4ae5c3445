//! What the project itself runs: the commands in its scripts, task files, git hooks and CI.
//!
//! These files are in many languages, so they are only searched for a program's name, line by line.

use super::Part;
use super::survey::{Survey, resolve};
use crate::base::words::shell_quoted;
use crate::repo::project::Patterns;

/// In a part's directory. Those that people run by hand come first.
#[rustfmt::skip]
const TASK_FILES: [&str; 12] = [
    "package.json", "tox.ini", "tox.toml", "noxfile.py", "Makefile", "GNUmakefile", "justfile", "Justfile", "Taskfile.yml",
    "mise.toml", "pyproject.toml", ".pre-commit-config.yaml",
];
const CI_FILES: [&str; 5] =
    ["/.github/workflows/*", "/.gitlab-ci.yml", "/.circleci/config.yml", "/scripts/*.sh", "/scripts/lint"];
/// What may stand before a program that is run, as opposed to one that is installed or talked about.
#[rustfmt::skip]
const BEFORE: [&str; 17] = [
    "", "run", "run:", "entry:", "-", "=", ":", "-m", "exec", "npx", "uvx", "pnpm", "yarn", "session.run", "--frozen", "--locked", "time",
];

/// The words after a program's name.
pub(super) struct Task(pub Vec<String>);

impl Survey<'_> {
    /// Each time that the project runs `program`, which may be several words.
    pub(super) fn tasks(&self, part: &Part, program: &str) -> Vec<Task> {
        let ci = Patterns::new(CI_FILES).unwrap_or_default();
        let own = TASK_FILES.iter().filter_map(|name| self.file(&part.dir, name));
        let files = own.chain(self.files.iter().filter(|file| part.dir.is_root() && ci.covers(file.as_str())));
        files.flat_map(|file| tasks_in(&self.text(file), file.name(), program)).collect()
    }
}

fn tasks_in(text: &str, file_name: &str, program: &str) -> Vec<Task> {
    let name = Vec::from_iter(program.split(' '));
    let text = match file_name {
        "package.json" => {
            let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let scripts = manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.values());
            Vec::from_iter(scripts.filter_map(serde_json::Value::as_str)).join("\n")
        }
        // A list of dependencies looks like a list of commands.
        "pyproject.toml" => {
            let is_of_tasks = |table: &&str| {
                ["tox", "scripts", "tasks"].iter().any(|it| table.lines().take(1).any(|line| line.contains(it)))
            };
            String::from_iter(text.split("\n[").filter(is_of_tasks))
        }
        _ => text.replace("\\\n", " "),
    };
    let commands =
        text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| line.split(['&', ';', '|']));
    let task = |command: &str| {
        let words =
            command.split(|c: char| c.is_whitespace() || "\"',[]()".contains(c)).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words.take_while(|word| !word.starts_with(['#', '>'])));
        let is_it = |some: &[&str]| {
            some[0].trim_start_matches('@').rsplit('/').next() == Some(name[0]) && some[1..] == name[1..]
        };
        let at = words.windows(name.len()).position(is_it)?;
        let before = at.checked_sub(1).map_or("", |at| words[at]);
        let is_listed = words[..at]
            .iter()
            .any(|word| ["deps", "name", "name:", "id:", "install", "envlist", "env_list", "extras"].contains(word));
        let rest = Vec::from_iter(words[at + name.len()..].iter().map(|word| word.to_string()));
        let is_a_requirement = rest.first().is_some_and(|word| word.starts_with(['=', '<', '~', '!']));
        ((BEFORE.contains(&before) || before.contains('=') || words[at].starts_with('/'))
            && !is_listed
            && !is_a_requirement)
            .then_some(Task(rest))
    };
    let hook = format!("id: {}", name.join("-"));
    let hooks = text.split("- ").filter(|entry| entry.lines().next().is_some_and(|line| line.trim_end() == hook));
    // A hook of pre-commit's says by a pattern which files it is for.
    let of_hook = |entry: &str| {
        let pattern = entry.lines().find_map(|line| line.trim().strip_prefix("files:")).unwrap_or_default();
        Task(
            pattern
                .split(|c: char| !c.is_alphanumeric() && !"_-/".contains(c))
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect(),
        )
    };
    commands.filter_map(task).chain(hooks.map(of_hook)).collect()
}

/// Options whose value is a path, but not one to check.
const TAKE_A_PATH: [&str; 14] = [
    "-c",
    "--config",
    "--config-file",
    "--ignore",
    "--ignore-glob",
    "--ignore-path",
    "--ignore-pattern",
    "--exclude",
    "--extend-exclude",
    "--deselect",
    "--cov",
    "--cov-config",
    "--rootdir",
    "--cache-dir",
];

impl Task {
    /// Those of its words that name some of the project's files, but not all of them.
    pub fn paths(&self, survey: &Survey<'_>, part: &Part) -> Vec<String> {
        let words = self.0.iter().enumerate().filter(|(at, _)| *at == 0 || !TAKE_A_PATH.contains(&&*self.0[at - 1]));
        let words = words.map(|(_, word)| word.trim_start_matches("{posargs:").trim_end_matches(['}', '/']));
        let is_there = |word: &&str| {
            resolve(&part.dir, word)
                .is_some_and(|path| path != part.dir && survey.files.iter().any(|file| file.is_within(&path)))
        };
        words.filter(|word| !word.starts_with('-')).filter(is_there).map(Into::into).collect()
    }

    /// How many of the project's files its paths take in.
    pub fn reach(&self, survey: &Survey<'_>, part: &Part) -> usize {
        let paths = Vec::from_iter(self.paths(survey, part).iter().filter_map(|word| resolve(&part.dir, word)));
        survey.files.iter().filter(|file| paths.iter().any(|path| file.is_within(path))).count()
    }

    /// Those of `options` that it has, each after a space. One that ends in a space takes a value.
    pub fn options(&self, options: &[&str]) -> String {
        let with_value = |(at, word): (usize, &String)| match options.iter().find(|option| option.trim_end() == word)? {
            option if option.ends_with(' ') => {
                let value = self.0.get(at + 1).filter(|value| !value.contains(['$', '{']))?;
                Some(format!(" {word} {}", shell_quoted(value)))
            }
            _ => Some(format!(" {word}")),
        };
        self.0.iter().enumerate().filter_map(with_value).collect()
    }

    /// Its options and paths, each after a space.
    pub fn arguments(&self, survey: &Survey<'_>, part: &Part, options: &[&str]) -> String {
        let paths = self.paths(survey, part).into_iter().map(|path| format!(" {}", shell_quoted(&path)));
        paths.fold(self.options(options), |text, path| text + &path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_where_it_is_run_and_not_where_it_is_installed() {
        let cases = [
            ("tox.ini", "[testenv:mypy]\ndeps = mypy\ncommands = mypy --strict src", "--strict src"),
            (
                "noxfile.py",
                "session.install(\"mypy\")\nsession.run(\"mypy\", \"src\", \"docs/conf.py\")",
                "src docs/conf.py",
            ),
            ("Makefile", "mypy: venv\n\t@$(VENV)/bin/mypy src # types", "src"),
            ("ci.yml", "- name: mypy\n  run: pip install mypy && uv run --frozen mypy src", "src"),
            (".pre-commit-config.yaml", "hooks:\n  - id: mypy\n    files: ^(src|lib)/", "src lib /"),
            (
                "pyproject.toml",
                "[dependency-groups]\ndev = [\n\"mypy\",\n]\n[tool.tox.env.a]\ncommands = [[\"mypy\", \"src\"]]",
                "src",
            ),
            ("package.json", r#"{"scripts": {"a": "mypy src"}, "devDependencies": {"mypy": "1"}}"#, "src"),
        ];
        for (file, text, words) in cases {
            assert_eq!(
                Vec::from_iter(tasks_in(text, file, "mypy").iter().map(|task| task.0.join(" "))),
                [words],
                "{file}"
            );
        }
    }
}
