//! What package managers, formatters and generators write without being told its name, and where they work.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::among;
use super::arguments::Arguments;
use super::target::{How, Paths, Reach, name_matches};
use super::walk::Walk;

const NODE: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-*.yaml yarn.lock bun.lock bun.lockb";
const PYTHON: &str = "pyproject.toml uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock";
const SCRIPTS: &str = "*.js *.jsx *.[cm][jt]s *.ts *.tsx *.vue *.svelte";
const WEB: &str = "*.js *.jsx *.[cm][jt]s *.ts *.tsx *.vue *.svelte *.json *.jsonc *.css *.scss *.less *.html *.md \
    *.mdx *.yaml *.yml *.graphql .*.json .*.yaml .*.yml .*.js";

/// Programs, their subcommands (`*` for any, `.` for none), and the manifests and lock files that those write.
const MANAGERS: &[(&str, &str, &str)] = &[
    ("npm pnpm yarn bun", ". i install add remove rm uninstall up update upgrade dedupe audit init version pkg", NODE),
    ("uv poetry pdm pipenv", "add remove uninstall lock install update init version", PYTHON),
    ("uv", "run sync", "uv.lock"),
    ("uv", "pip export", "*requirements*.txt"),
    ("pip-compile", "*", "*requirements*.txt"),
    ("cargo", "add remove rm upgrade init new", "Cargo.toml"),
    ("cargo", "*", "Cargo.lock"),
    ("go", "get mod work", "go.mod go.sum go.work go.work.sum"),
    ("bundle bundler", ". install update add remove lock", "Gemfile Gemfile.lock"),
    ("composer", "install update require remove", "composer.json composer.lock"),
];

/// Programs, their subcommands, the options of which one makes them write, and the kinds of file.
const REWRITERS: &[(&str, &str, &str, &str)] = &[
    ("prettier", "", "-w --write", WEB),
    ("biome", "format check lint", "--write --fix --apply", WEB),
    ("deno dprint", "fmt", "", WEB),
    ("eslint oxlint", "", "--fix", SCRIPTS),
    ("stylelint", "", "--fix", "*.css *.scss *.less"),
    ("ruff", "format", "", "*.py *.pyi *.ipynb"),
    ("ruff", "check", "--fix --fix-only", "*.py *.pyi *.ipynb"),
    ("ruff", "", "--fix", "*.py *.pyi *.ipynb"),
    ("black isort", "", "", "*.py *.pyi *.ipynb"),
    ("autopep8 autoflake yapf", "", "-i --in-place", "*.py"),
    ("cargo", "fmt fix", "", "*.rs"),
    ("cargo", "clippy", "--fix", "*.rs"),
    ("rustfmt", "", "", "*.rs"),
    ("gofmt goimports gofumpt", "", "-w", "*.go"),
    ("go golangci-lint", "fmt fix generate", "", "*.go"),
    ("golangci-lint", "run", "--fix", "*.go"),
    ("rubocop standardrb", "", "-a -A --autocorrect --autocorrect-all --fix", "*.rb *.rake"),
    ("clang-format", "", "-i", "*.[ch] *.cc *.[ch]pp"),
    ("shfmt", "", "-w --write", "*.sh *.bash"),
    ("terraform tofu", "fmt", "", "*.tf *.tfvars"),
    ("buf", "generate", "", "*.pb.* *_pb.* *_pb2*"),
    ("jest vitest", "", "-u --update --updateSnapshot", "*.snap"),
];

/// Programs that run a project's own tasks, and words in the names of the tasks that tidy and that generate.
const TASK_RUNNERS: &str = "npm pnpm yarn bun make gmake just task mise turbo nx rake tox nox hatch poe pre-commit";
const TIDYING: &str = "fmt format fix prettier lint tidy";
const GENERATING: &str = "gen generate codegen proto protos";

/// Programs, and the options that name the directory to work in, or a manifest there.
const DIRECTORIES: &[(&str, &str)] = &[
    ("make gmake ninja go tar just mise", "-C --directory"),
    ("npm pnpm yarn bun", "-C --prefix --dir --cwd"),
    ("uv poetry", "-C --directory --project"),
    ("cargo", "-C --manifest-path"),
    ("composer", "-d --working-dir"),
];
const OUTPUTS: &str = "--output --out --outfile --out-file --output-file";
const VALUES: &str = "--config --exclude --ignore-path --ignore-pattern --select --ignore --ext --line-length \
    --edition --filter --package --workspace --log-level --timeout";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Habit {
    below: Paths,
    /// Patterns for a file's name, separated by spaces.
    names: String,
    /// A workspace has its lock file above the package in which the program runs.
    pub is_of_a_manager: bool,
}

impl Habit {
    pub fn covers(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_above = self.is_of_a_manager && path.parent().is_some_and(|parent| self.below.base.starts_with(parent));
        (is_above || self.below.contains(path)) && self.names.split(' ').any(|glob| name_matches(glob, &name))
    }
}

impl Walk {
    pub fn habit(&mut self, name: &str, words: &[String]) {
        // `npx prettier@3`
        let name = name.split('@').next().unwrap_or_default();
        let moves = DIRECTORIES.iter().find(|(names, _)| among(name, names)).map_or("", |(_, options)| options);
        let arguments = Arguments::new(words, &format!("{VALUES} {moves}"));
        for directory in arguments.values(moves) {
            self.enter(&directory.strip_suffix("Cargo.toml").map_or(directory.into(), |parent| format!("{parent}.")));
        }
        // `cargo +nightly`
        let operands: Vec<_> = arguments.operands.iter().copied().skip_while(|word| word.starts_with('+')).collect();
        let subcommand = operands.first().copied().unwrap_or(".");
        for (programs, subcommands, names) in MANAGERS {
            if among(name, programs) && (*subcommands == "*" || among(subcommand, subcommands)) {
                self.add_habit(".", names, true);
            }
        }
        let runs_task = |names| {
            let mut parts = operands.iter().flat_map(|word| word.split([':', '-', '_']));
            among(name, TASK_RUNNERS) && parts.any(|part| among(part, names))
        };
        self.reading.tidies |= runs_task(TIDYING);
        if runs_task(GENERATING) {
            self.rewriters += 1;
            self.add_habit(".", "*", false);
        }
        for path in Arguments::new(words, OUTPUTS).values(OUTPUTS) {
            self.write(path, How::Mentioned, Reach::Itself);
        }
        let fits = |(programs, subcommands, options, _): &&(&str, &str, &str, &str)| {
            among(name, programs)
                && (subcommands.is_empty() || among(subcommand, subcommands))
                && (options.is_empty() || arguments.has(options))
        };
        let Some((_, subcommands, _, names)) = REWRITERS.iter().find(fits) else { return };
        if words.iter().any(|word| among(word, "--check -check --diff --dry-run")) {
            return;
        }
        self.rewriters += 1;
        // These take packages or the names of tests, and no files.
        let takes_paths = !among(name, "cargo jest vitest buf");
        let paths = operands.get(usize::from(!subcommands.is_empty())..).filter(|_| takes_paths).unwrap_or_default();
        if paths.is_empty() || paths.iter().any(|path| self.paths(path).is_none()) {
            self.add_habit(".", names, false);
        }
        for path in paths {
            self.write(path, How::Changed, Reach::Itself);
            // Many expand a quoted pattern themselves, and Go writes `./...` for a tree.
            let directory = path.find(['*', '{']).map_or(*path, |at| path[..at].trim_end_matches(|c| c != '/'));
            self.add_habit(
                &format!("{}/", if directory.is_empty() { "." } else { directory }).replace("/.../", "/"),
                names,
                false,
            );
        }
    }

    fn add_habit(&mut self, directory: &str, names: &str, is_of_a_manager: bool) {
        let below = self.paths(directory).filter(|_| self.spend(10 * names.len()));
        self.reading.habits.extend(below.map(|below| Habit { below, names: names.into(), is_of_a_manager }));
    }
}
