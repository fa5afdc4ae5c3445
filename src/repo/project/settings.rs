//! The project's `core` git settings, as git reads them: from the system's, the user's and the repository's files, what those
//! include, and the environment.

use std::path::PathBuf;

use gix::bstr::ByteSlice;
use gix::config::file::{Metadata, includes, init};
use gix::config::{File, Source};

use super::Project;
use crate::base::platform::{os_str, variable};
use crate::repo::git::{GitDirs, Run, fields};

impl Project {
    /// `None` outside git, and where git could not read them either.
    fn git_settings(&self) -> Option<&File> {
        let settings = || {
            let is_plain = |read: &File| {
                read.sections_by_name("includeIf").is_none() && variable("GIT_CONFIG_PARAMETERS").is_none()
            };
            match read(self.git.as_ref()?) {
                Some(read) if is_plain(&read) => Some(read),
                read => self.core_settings_from_git().or(read),
            }
        };
        self.settings.get_or_init(settings).as_ref()
    }

    /// Only git knows all the conditions of an include, and what `git -c` hands down.
    fn core_settings_from_git(&self) -> Option<File> {
        let (listed, mut settings) = (self.git().args(["config", "-z", "--list"]).run().ok()?, File::default());
        for setting in fields(&listed).filter(|setting| setting.starts_with(b"core.")) {
            let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b"true"));
            settings.set_raw_value(key.as_bstr(), value.as_bstr()).ok()?;
        }
        Some(settings)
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

/// gix's own way of finding the files starts git, which an edit does not otherwise do.
fn read(git: &GitDirs) -> Option<File> {
    let home = variable("HOME");
    let places = gix::config::path::interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
    let conditions = includes::conditional::Context { git_dir: Some(&git.own), branch_name: None };
    let options = init::Options { includes: includes::Options::follow(places, conditions), ..Default::default() };
    let load = |files: Vec<(Source, Option<PathBuf>)>| {
        let present = files.into_iter().filter_map(|(source, path)| Some((source, path.filter(|it| it.is_file())?)));
        let files = present.map(|(source, path)| Metadata::from(source).at(path));
        File::from_paths_metadata(files, options).ok().map(Option::unwrap_or_default)
    };
    let of_the_user = |source: Source| (source, source.storage_location(&mut |name| std::env::var_os(name)));
    let mut all = load(vec![
        (Source::System, system_file()),
        of_the_user(Source::Git),
        of_the_user(Source::User),
        (Source::Local, Some(git.common.join("config"))),
    ])?;
    if all.boolean("extensions.worktreeConfig").is_ok_and(|is_on| is_on == Some(true)) {
        all.append(load(vec![(Source::Worktree, Some(git.own.join("config.worktree")))])?).ok()?;
    }
    all.append(File::from_environment_overrides().ok()?).ok()?;
    Some(all)
}

/// Git has it in `etc` beside its `bin`, except that a git in `/usr` has it in `/etc`.
fn system_file() -> Option<PathBuf> {
    let is_off = std::env::var_os("GIT_CONFIG_NOSYSTEM").and_then(|value| gix::config::Boolean::try_from(value).ok());
    if is_off.is_some_and(|is_off| is_off.0) {
        return None;
    }
    variable("GIT_CONFIG_SYSTEM").or_else(|| {
        let bin = std::env::split_paths(&variable("PATH")?).find(|dir| dir.join("git").is_file());
        let own = bin.map(|bin| bin.with_file_name("etc").join("gitconfig")).filter(|file| file.is_file());
        own.or_else(|| Some("/etc/gitconfig".into()))
    })
}
