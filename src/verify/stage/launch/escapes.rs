//! Telling that a verifier in a stage that is not mounted looks at the project itself, and so misses the change.

use std::path::Path;

use super::Launcher;
use crate::base::OrLog;
use crate::base::platform::Listing;
use crate::base::platform::fs::read_regular;
use crate::verify::stage::contents::MountMode;
use crate::verify::stage::fs::remove;
use crate::verify::stage::mirror::StagePaths;
use crate::verify::stage::relocate::relocated;

const MAX_SCRIPT_BYTES: u64 = 64 << 10;
const SCRIPTS: [&str; 6] = [".sh", ".bash", ".py", ".js", ".mjs", ".rb"];
/// Programs, and the files from which they take their commands.
const RUNNERS: [(&str, &str); 5] = [
    ("make", "Makefile"),
    ("just", "justfile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
];

impl Launcher<'_> {
    /// Whether `command` runs a script that has the project's absolute path in it, and what to say then. Unlike a command
    /// or an ignored file, a source has to keep its bytes.
    pub fn would_escape(&self, command: &str, dir: &Path) -> Option<String> {
        let StagePaths { root, tree, .. } = Some(self.paths).filter(|paths| paths.mount == MountMode::Unmounted)?;
        let escaping = |word: &str| {
            let implied = RUNNERS.iter().find(|(program, _)| *program == word).map(|(_, file)| *file);
            let name = implied.unwrap_or(word);
            let file = self.paths.staged_path(Path::new(name)).unwrap_or_else(|| tree.join(dir).join(name));
            let text =
                file.metadata().ok().filter(|it| it.len() <= MAX_SCRIPT_BYTES).and_then(|_| read_regular(&file))?;
            let is_script =
                implied.is_some() || text.starts_with(b"#!") || SCRIPTS.iter().any(|end| name.ends_with(end));
            let mut code = text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii_start().starts_with(b"#"));
            (is_script && code.any(|line| relocated(line, root, tree).is_some()))
                .then(|| format!("{name} has the project's absolute path in it"))
        };
        command.split(|c: char| c.is_whitespace() || "\"'`;&|()".contains(c)).find_map(escaping)
    }

    /// Whether Python has just imported the project's version of a file on trial, as its bytecode shows.
    pub fn has_escaped(&self) -> Option<String> {
        let compiled = self.paths.bytecode().join(self.paths.root.strip_prefix("/").ok()?);
        let is_compiled = |file: &Path| {
            let listing = file.parent().and_then(|dir| Listing::of(&compiled.join(dir)).ok());
            let mut names = listing.into_iter().flat_map(|listing| listing.entries);
            file.extension().is_some_and(|it| it == "py")
                && names.any(|(name, _)| Path::new(&name).file_prefix() == file.file_stem())
        };
        let imported = self.tree.laid_versions().into_iter().map(|(file, _)| file).find(|file| is_compiled(file));
        remove(&compiled).or_log("remove bytecode");
        Some(format!("Python has imported {} from the project itself", imported?.display()))
    }
}
