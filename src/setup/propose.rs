//! Which verifiers suit a project, going by its files and by the tools that are installed. It only reads.

use std::path::Path;

use crate::project::ProjectPath;

/// More sub-projects of one kind than this need a config written for them.
const MAX_PARTS: usize = 4;
const NOT_PARTS: [&str; 7] = ["examples", "fixtures", "testdata", "tests", "test", "third_party", "vendor"];

#[derive(Debug)]
pub(super) struct Proposal {
    pub name: String,
    /// Best first. The first that passes today is taken.
    pub commands: Vec<String>,
    pub paths: Vec<String>,
    pub weight: Weight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    /// A compiler. If it fails today, the project is broken, and the verifier is still right.
    Essential,
    /// A linter. If it fails today, it would only stand in the way.
    IfPassing,
    /// A test suite, which may be slow or reach the network. It is never run, and is left for the owner to switch on.
    Suggested,
}

struct Survey<'a> {
    root: &'a Path,
    files: &'a [ProjectPath],
    proposals: Vec<Proposal>,
}

pub(super) fn propose(root: &Path, files: &[ProjectPath]) -> Vec<Proposal> {
    let mut survey = Survey { root, files, proposals: Vec::new() };
    survey.cargo();
    survey.go();
    survey.python();
    survey.node();
    survey.proposals
}

impl Survey<'_> {
    fn cargo(&mut self) {
        const PATHS: &[&str] = &["*.rs", "Cargo.toml", "Cargo.lock"];
        for dir in self.parts(&["Cargo.toml"]).iter().filter(|_| is_installed("cargo")) {
            let checks = ["cargo check --quiet --workspace --all-targets", "cargo check --quiet"];
            self.add(dir, "cargo check", &checks, PATHS, Weight::Essential);
            self.add(dir, "cargo test", &["cargo test --quiet --workspace"], PATHS, Weight::Suggested);
        }
    }

    fn go(&mut self) {
        const PATHS: &[&str] = &["*.go", "go.mod", "go.sum"];
        for dir in self.parts(&["go.mod"]).iter().filter(|_| is_installed("go")) {
            self.add(dir, "go", &["go vet ./...", "go build -o /dev/null ./..."], PATHS, Weight::Essential);
            self.add(dir, "go test", &["go test ./..."], PATHS, Weight::Suggested);
        }
    }

    fn python(&mut self) {
        let root = ProjectPath::root();
        let is_python = !self.parts(&["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"]).is_empty();
        if !is_python && (!self.proposals.is_empty() || !self.has_any(&[".py"])) {
            return;
        }
        let tool = |name| self.tool(&root, ".venv/bin", name);
        let (python, ruff, mypy, pytest) =
            (tool("python3").or_else(|| tool("python")), tool("ruff"), tool("mypy"), tool("pytest"));
        let settings = self.text(&root, "pyproject.toml") + &self.text(&root, "setup.cfg");
        if let Some(python) = python {
            self.add(
                &root,
                "python syntax",
                &[&format!("{python} -m py_compile {{files}}")],
                &["*.py"],
                Weight::Essential,
            );
        }
        if let Some(ruff) = ruff {
            let as_configured = format!("{ruff} check --quiet --no-fix --force-exclude {{files}}");
            let sure_faults = format!("{ruff} check --quiet --no-fix --force-exclude --select F63,F7,F82 {{files}}");
            let is_configured = settings.contains("[tool.ruff") || self.has("ruff.toml") || self.has(".ruff.toml");
            let commands = [as_configured.as_str(), &sure_faults];
            self.add(&root, "ruff", &commands[usize::from(!is_configured)..], &["*.py"], Weight::IfPassing);
        }
        if let Some(mypy) = mypy.filter(|_| settings.contains("mypy]") || self.has("mypy.ini")) {
            self.add(&root, "mypy", &[&mypy, &format!("{mypy} .")], &["*.py", "*.pyi"], Weight::IfPassing);
        }
        if let Some(pytest) = pytest {
            self.add(&root, "pytest", &[&format!("{pytest} -q -x")], &["*.py"], Weight::Suggested);
        }
    }

    fn node(&mut self) {
        const TYPED: &[&str] = &["*.ts", "*.tsx", "*.mts", "*.cts", "tsconfig*.json"];
        let parts = self.parts(&["package.json", "tsconfig.json"]);
        if parts.is_empty() || !is_installed("node") {
            return;
        }
        for dir in &parts {
            let tool = |name| self.tool(dir, "node_modules/.bin", name);
            let (tsc, vitest, jest) = (tool("tsc"), tool("vitest"), tool("jest"));
            // With references, plain `tsc` checks none of them, and passes.
            let checks = ["tsconfig.json", "tsconfig.build.json"].map(|name| (name, self.text(dir, name)));
            let (mut builds, mut plain) = (Vec::new(), Vec::new());
            for ((name, text), tsc) in checks.iter().filter(|(_, text)| !text.is_empty()).zip(tsc.iter().cycle()) {
                match text.contains("\"references\"") {
                    true => builds.push(format!("{tsc} --build {name}")),
                    false => plain.push(format!("{tsc} --noEmit --project {name}")),
                }
            }
            let commands: Vec<_> = builds.iter().chain(&plain).map(String::as_str).collect();
            self.add(dir, "tsc", &commands, TYPED, Weight::Essential);
            if let Some(tests) = vitest.map(|vitest| format!("{vitest} run")).or(jest) {
                self.add(
                    dir,
                    "tests",
                    &[&tests],
                    &["*.ts", "*.tsx", "*.js", "*.jsx", "*.mjs", "*.cjs"],
                    Weight::Suggested,
                );
            }
        }
        if self.has_any(&[".js", ".mjs", ".cjs"]) {
            // It takes one file, and would ignore the rest. Left to guess a file's kind, it passes a broken module.
            let each = "for file in {files}; do case $file in \
                *.js) as_module=$(node --input-type=module --check <\"$file\" 2>&1) || \
                node --input-type=commonjs --check <\"$file\" || \
                { printf '%s, as a module:\\n%s\\n' \"$file\" \"$as_module\"; exit 1; } ;; \
                *) node --check \"$file\" || exit 1 ;; esac; done";
            self.add(&ProjectPath::root(), "node syntax", &[each], &["*.js", "*.mjs", "*.cjs"], Weight::IfPassing);
        }
    }

    fn add(&mut self, dir: &ProjectPath, name: &str, commands: &[&str], paths: &[&str], weight: Weight) {
        let at_root = dir.is_root();
        let command = |command: &&str| if at_root { (*command).to_owned() } else { format!("cd ./{dir} && {command}") };
        let pattern = |pattern: &&str| if at_root { (*pattern).to_owned() } else { format!("{dir}/**/{pattern}") };
        if !commands.is_empty() {
            self.proposals.push(Proposal {
                name: if at_root { name.to_owned() } else { format!("{name} in {dir}") },
                commands: commands.iter().map(command).collect(),
                paths: paths.iter().map(pattern).collect(),
                weight,
            });
        }
    }

    /// The root if it has one of `markers`, else the directories just below it that do and whose names need no quoting.
    fn parts(&self, markers: &[&str]) -> Vec<ProjectPath> {
        if markers.iter().any(|marker| self.has(marker)) {
            return vec![ProjectPath::root()];
        }
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let marked = self.files.iter().filter(|file| markers.contains(&file.name()));
        let mut dirs: Vec<_> = marked.map(ProjectPath::parent).collect();
        dirs.retain(|dir| is_plain(dir.as_str()) && !NOT_PARTS.contains(&dir.as_str()));
        dirs.dedup();
        dirs.truncate(MAX_PARTS);
        dirs
    }

    /// How to call a tool from `dir`. The project's own copy comes before one on the `PATH`.
    fn tool(&self, dir: &ProjectPath, bin: &str, name: &str) -> Option<String> {
        let local = format!("{bin}/{name}");
        match is_program(&self.root.join(dir.as_str()).join(&local)) {
            true => Some(local),
            false => is_installed(name).then(|| name.to_owned()),
        }
    }

    fn has(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }

    fn has_any(&self, endings: &[&str]) -> bool {
        self.files.iter().any(|file| endings.iter().any(|ending| file.as_str().ends_with(ending)))
    }

    /// Empty for a missing file.
    fn text(&self, dir: &ProjectPath, name: &str) -> String {
        let path = dir.join(name).filter(|path| self.has(path.as_str()));
        let bytes = path.and_then(|path| std::fs::read(self.root.join(path.as_str())).ok()).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }
}

fn is_installed(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|dir| is_program(&dir.join(name)))
}

fn is_program(path: &Path) -> bool {
    path.is_file() && crate::platform::fs::is_executable(path)
}
