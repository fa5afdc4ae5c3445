//! The project's git settings, as git reads them: from the system's, the user's and the repository's files, what those
//! include, and the environment.

use std::path::PathBuf;

use super::Project;
use crate::platform::{os_str, variable};

impl Project {
    /// `None` outside git, and where git could not read them either.
    fn git_settings(&self) -> Option<&gix::config::File> {
        let read = || {
            let git = self.git.as_ref()?;
            let mut all = gix::config::File::from_git_dir(git.common.clone()).ok()?;
            if all.boolean("extensions.worktreeConfig").is_ok_and(|is_on| is_on == Some(true)) {
                let own = gix::config::File::from_path_no_includes(
                    git.own.join("config.worktree"),
                    gix::config::Source::Worktree,
                );
                own.into_iter().for_each(|own| drop(all.append(own)));
            }
            Some(all)
        };
        self.settings.get_or_init(read).as_ref()
    }

    /// A boolean, in any of git's spellings.
    pub fn git_flag(&self, name: &str) -> Option<bool> {
        self.git_settings()?.boolean(name).ok()?
    }

    /// The file that a setting such as `core.excludesFile` names, or else `default` in the user's directory for git.
    pub fn git_file(&self, name: &str, default: &str) -> Option<PathBuf> {
        let file = match self.git_settings()?.string(name).map(|value| PathBuf::from(os_str(&value))) {
            Some(named) => match named.strip_prefix("~") {
                Ok(rest) => variable("HOME")?.join(rest),
                Err(_) => self.root.join(named),
            },
            None => variable("XDG_CONFIG_HOME")
                .or_else(|| Some(variable("HOME")?.join(".config")))?
                .join("git")
                .join(default),
        };
        file.is_file().then_some(file)
    }
}
