//! `.editgate.toml`. Every value is checked while it is parsed, so that each error has its line.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::trust::Standing;
use super::{CONFIG_FILE, Patterns};
use crate::base::{Error, Guard, ProjectError, ProjectPath, Result, digest};
use crate::content::guard::Permits;
use crate::content::text::{Encoding, line_at};

const MAX_CONFIG_BYTES: u64 = 1 << 20;
const MINUTE: u64 = 60;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub store: Option<PathBuf>,
    pub autocommit: bool,
    pub max_file_bytes: u64,
    pub paths: Paths,
    pub guard: Guards,
    /// In the order written; the last match wins.
    #[serde(deserialize_with = "encodings")]
    pub encodings: Vec<(Patterns, Encoding)>,
    pub verify: Vec<Verifier>,
    pub stage: Stage,
    pub record: Recording,
    pub recovery: Recovery,
    pub sweep: Option<Sweep>,
    #[serde(skip)]
    pub standing: Standing,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Paths {
    pub write: Option<Patterns>,
    pub protect: Patterns,
    pub hide: Patterns,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Guards {
    #[serde(deserialize_with = "guards")]
    pub allow: Vec<Guard>,
    #[serde(deserialize_with = "guards")]
    pub never_allow: Vec<Guard>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Verifier {
    #[serde(deserialize_with = "command")]
    pub run: String,
    pub name: Option<String>,
    pub paths: Option<Patterns>,
    #[serde(default = "Verifier::default_timeout", deserialize_with = "timeout")]
    pub timeout: Duration,
    #[serde(default)]
    pub fix: bool,
    #[serde(default)]
    pub on_fail: OnFail,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub only_new: bool,
    #[serde(default = "ProjectPath::root", deserialize_with = "directory")]
    pub dir: ProjectPath,
    pub hook: Option<HookMoment>,
    /// Unless its result depends on more than the files and the installed packages.
    #[serde(default = "Verifier::default_remember")]
    pub remember: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum When {
    #[default]
    Edit,
    /// Once a piece of work is complete.
    Finish,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OnFail {
    #[default]
    Refuse,
    Warn,
    /// The change waits for those that mend it.
    Hold,
}

/// When a host's hook runs a verifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HookMoment {
    Edit,
    Stop,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Stage {
    pub include: Patterns,
    /// `None` stands for `node_modules` and `.venv`; compiling those would slow every command.
    pub link: Option<Patterns>,
    pub mount: Mount,
}

/// What is kept of shell commands and turns.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recording {
    /// For untracked files.
    pub max_file_bytes: u64,
    pub prompts: bool,
    pub commands: bool,
    /// More ignored files and directories that a tool can rebuild, or with `!` fewer.
    pub skip: Patterns,
    /// How long private and large copies stay.
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mount {
    #[default]
    Auto,
    Never,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recovery {
    pub mode: RecoveryMode,
    pub id: String,
    pub version: String,
    pub owner: Option<String>,
    pub paths: Option<Patterns>,
    pub max_lines: usize,
    #[serde(deserialize_with = "timeout")]
    pub timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub cooldown: Duration,
    pub incident_command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecoveryMode {
    Off,
    Shadow,
    On,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sweep {
    pub paths: Patterns,
    #[serde(deserialize_with = "duration")]
    pub older_than: Duration,
    #[serde(default)]
    pub keep: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            store: None,
            autocommit: false,
            max_file_bytes: 64 << 20,
            paths: Paths::default(),
            guard: Guards::default(),
            encodings: Vec::new(),
            verify: Vec::new(),
            stage: Stage::default(),
            record: Recording::default(),
            recovery: Recovery::default(),
            sweep: None,
            standing: Standing::AsSaved,
        }
    }
}

impl Default for Recording {
    fn default() -> Self {
        Recording {
            max_file_bytes: 8 << 20,
            prompts: true,
            commands: true,
            skip: Patterns::default(),
            keep: Duration::from_secs(7 * 24 * 60 * MINUTE),
        }
    }
}

impl Default for Recovery {
    fn default() -> Self {
        Recovery {
            mode: RecoveryMode::Shadow,
            id: "stale-edit-recovery".into(),
            version: "1.0.0".into(),
            owner: None,
            paths: None,
            max_lines: 100,
            timeout: Duration::from_secs(30),
            cooldown: Duration::from_secs(60 * MINUTE),
            incident_command: None,
        }
    }
}

impl Guards {
    /// Whether a command may go ahead in spite of `guard`, by these settings or by the `codes` that it gives.
    pub fn lets(&self, guard: Guard, codes: &std::collections::BTreeSet<String>) -> bool {
        !self.never_allow.contains(&guard) && (self.allow.contains(&guard) || codes.contains(guard.name()))
    }
}

impl Verifier {
    /// A verifier with nothing but its command.
    pub fn running(command: &str) -> Verifier {
        Verifier {
            run: command.to_owned(),
            name: None,
            paths: None,
            timeout: Verifier::default_timeout(),
            fix: false,
            on_fail: OnFail::Refuse,
            when: When::Edit,
            only_new: false,
            dir: ProjectPath::root(),
            hook: None,
            remember: false,
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.run)
    }

    /// Whether complete work has to pass it, whatever each change has passed.
    pub fn runs_at_finish(&self) -> bool {
        self.when == When::Finish || self.on_fail == OnFail::Hold
    }

    pub fn covers(&self, path: &str) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths.covers(path))
    }

    /// Changes with anything that changes what a pass means.
    pub fn id(&self) -> String {
        let paths = self.paths.as_ref().map(Patterns::lines);
        digest(format!("{:?}", (&self.run, &self.dir, self.only_new, paths)))
    }

    fn default_remember() -> bool {
        true
    }

    fn default_timeout() -> Duration {
        Duration::from_secs(10 * MINUTE)
    }
}

impl Config {
    /// For a disk on which a pattern has to cover every spelling of a name.
    pub(super) fn ignore_case(&mut self) {
        let Config { paths, encodings, verify, stage, recovery, sweep, .. } = self;
        let optional = [&mut paths.write, &mut stage.link, &mut recovery.paths].into_iter();
        let optional = optional.chain(verify.iter_mut().map(|verifier| &mut verifier.paths)).flatten();
        let others = [&mut paths.protect, &mut paths.hide, &mut stage.include].into_iter();
        let others = others.chain(sweep.as_mut().map(|sweep| &mut sweep.paths));
        others.chain(optional).chain(encodings.iter_mut().map(|(paths, _)| paths)).for_each(Patterns::ignore_case);
    }

    /// What the project lifts, with `asked` on top.
    pub fn permits(&self, asked: &[Guard]) -> Permits {
        Permits::new(self.guard.allow.iter().chain(asked).copied(), &self.guard.never_allow)
    }

    /// By the last pattern under `[encodings]` that covers `path`.
    pub fn encoding_of(&self, path: &str) -> Option<Encoding> {
        self.encodings.iter().rfind(|(pattern, _)| pattern.covers(path)).map(|(_, encoding)| *encoding)
    }

    /// `None` if there is no such file.
    pub fn bytes_in(root: &Path) -> Result<Option<Vec<u8>>> {
        let path = &root.join(CONFIG_FILE);
        let unreadable = |why: String| Error::from(ProjectError::ConfigUnreadable(why));
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        if !path.is_file() {
            return Err(unreadable("it is not a regular file, nor a link to one".into()));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| unreadable(cause.to_string()))?;
        if bytes.len() as u64 > MAX_CONFIG_BYTES {
            return Err(unreadable(format!("it is over {MAX_CONFIG_BYTES} bytes")));
        }
        Ok(Some(bytes))
    }

    /// Takes UTF-8, or UTF-16 with a BOM as Windows tools save it.
    pub fn parse(bytes: &[u8]) -> Result<Config> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        // TOML leaves the line endings in a string of several lines as they are, and a shell would take the CR for text.
        let text = text.replace("\r\n", "\n");
        let refusal = |offset: Option<usize>, why: &str| {
            let line = offset.map(|offset| line_at(text.as_bytes(), offset));
            let line = line.map(|line| (line, text.lines().nth(line - 1).unwrap_or_default().to_owned()));
            Error::from(ProjectError::ConfigInvalid { why: why.into(), line })
        };
        if malformed {
            return Err(refusal(text.find('\u{fffd}'), "this is not UTF-8; save the file as UTF-8"));
        }
        toml::from_str(&text).map_err(|cause| refusal(cause.span().map(|span| span.start), cause.message().trim()))
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    const FORM: &str = "write a duration as a string such as \"30s\", \"10m\" or \"30d\"";
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * MINUTE);
    let text = String::deserialize(deserializer).map_err(|_| D::Error::custom(FORM))?;
    // The cap keeps sums with the present time from overflowing.
    humantime::parse_duration(&text)
        .map(|parsed| parsed.min(CENTURY))
        .map_err(|_| D::Error::custom(format!("`{text}`: {FORM}")))
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Some(duration(deserializer)?)
        .filter(|timeout| !timeout.is_zero())
        .ok_or_else(|| D::Error::custom("a timeout must be longer than zero"))
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let command = String::deserialize(deserializer)?;
    if command.trim().is_empty() || command.contains('\0') {
        return Err(D::Error::custom("`run` needs a shell command"));
    }
    Ok(command)
}

fn directory<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ProjectPath, D::Error> {
    let given = String::deserialize(deserializer)?;
    let names: Vec<_> = given.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    ProjectPath::new(&names.join("/")).filter(|_| !given.starts_with('/')).ok_or_else(|| {
        D::Error::custom(format!("`{given}`: `dir` is a directory of the project's, from its root, such as \"web\""))
    })
}

fn guards<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Guard>, D::Error> {
    // Checked within an item's own deserializer, an error has that item's line.
    fn liftable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Guard, D::Error> {
        Guard::liftable_in_settings(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }

    #[derive(Deserialize)]
    struct Item(#[serde(deserialize_with = "liftable")] Guard);

    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Item(guard)| guard).collect())
}

fn encodings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(Patterns, Encoding)>, D::Error> {
    #[derive(Deserialize)]
    #[serde(try_from = "String")]
    struct Label(Encoding);

    impl TryFrom<String> for Label {
        type Error = String;

        fn try_from(label: String) -> Result<Self, String> {
            Encoding::for_label(&label).map(Label)
        }
    }

    struct Table;

    impl<'de> Visitor<'de> for Table {
        type Value = Vec<(Patterns, Encoding)>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a table of \"pattern\" = \"encoding\"")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Self::Value, A::Error> {
            let mut rules = Vec::new();
            while let Some((pattern, Label(encoding))) = table.next_entry::<String, Label>()? {
                rules.push((Patterns::new([pattern]).map_err(A::Error::custom)?, encoding));
            }
            Ok(rules)
        }
    }

    deserializer.deserialize_map(Table)
}
