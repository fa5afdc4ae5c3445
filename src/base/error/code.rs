//! The codes that name every outcome, and the exit status of each.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! codes {
    ($($exit:literal => { $($(#[$doc:meta])* $variant:ident = $name:literal,)* })*) => {
        /// What came of a request. Later releases may add codes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($($(#[$doc])* $variant,)*)*
        }

        impl Code {
            pub(crate) const ALL: &[Code] = &[$($(Code::$variant,)*)*];

            /// The name that results, flags and the config use, such as `no_match`.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Code::$variant => $name,)*)*
                }
            }

            /// The status with which the command line exits; 0 for a success.
            pub fn exit_status(self) -> u8 {
                match self {
                    $($(Code::$variant)|* => $exit,)*
                }
            }
        }
    };
}

codes! {
    0 => {
        /// It was done.
        Ok = "ok",
        /// The change would leave every byte as it is.
        Unchanged = "unchanged",
        /// The change waits in the session's open transaction.
        Held = "held",
        /// The change would have landed.
        DryRun = "dry_run",
    }
    1 => {
        /// The old text is not in the file.
        NoMatch = "no_match",
        /// The old text is in the file more than once.
        Ambiguous = "ambiguous",
        /// There is no such file.
        NotFound = "not_found",
        /// Something is in the way at the destination.
        Exists = "exists",
        /// The path is a directory, a pipe, a socket or a device.
        NotAFile = "not_a_file",
        /// The file holds a NUL character.
        Binary = "binary",
        /// The bytes are not in the file's encoding, or the text does not fit into it.
        Encoding = "encoding",
        /// A file or the request is over a limit.
        TooLarge = "too_large",
        /// The path leads out of the project.
        OutsideProject = "outside_project",
        /// The path policy forbids it.
        Protected = "protected",
        /// The file may not be written, or its owner could not be kept.
        ReadOnly = "read_only",
        /// The file has other names.
        HardLink = "hard_link",
        /// The change drops more than half of a long file.
        Truncation = "truncation",
        /// A new comment stands for text that was left out.
        Placeholder = "placeholder",
        /// The session has seen only a part of the file that it replaces.
        PartialRead = "partial_read",
        /// The new text still has the line numbers of a read.
        LineNumbers = "line_numbers",
        /// Neither the history nor the project has such a revision.
        UnknownRevision = "unknown_revision",
        /// No revision is left to reverse.
        NothingToUndo = "nothing_to_undo",
        /// The key belongs to another request.
        KeyReused = "key_reused",
        /// The session's open transaction has to end first.
        TxOpen = "tx_open",
        /// A command would destroy what cannot be brought back.
        Irreversible = "irreversible",
        /// The breaker opened too recently to be reset.
        CoolingDown = "cooling_down",
        /// `check` found errors.
        Findings = "findings",
    }
    2 => {
        /// The arguments are wrong.
        BadRequest = "bad_request",
        /// The patch cannot be read.
        BadPatch = "bad_patch",
        /// The config cannot be read.
        BadConfig = "bad_config",
        /// The directory is in no project.
        NoProject = "no_project",
    }
    3 => {
        /// The file changed since it was read.
        Stale = "stale",
        /// The session never read the file.
        NotRead = "not_read",
        /// Other work overlaps.
        Conflict = "conflict",
    }
    4 => {
        /// A verifier fails with the change and not without it.
        VerifyFailed = "verify_failed",
        /// A verifier fails without the change too.
        AlreadyFailing = "already_failing",
        /// A verifier ran out of time.
        VerifyTimeout = "verify_timeout",
        /// A JSON, TOML or YAML file would no longer parse.
        Syntax = "syntax",
        /// The command given to `run` failed.
        CommandFailed = "command_failed",
    }
    5 => {
        /// The system refused a file operation.
        Io = "io",
        /// Another request held a lock for too long.
        Busy = "busy",
        /// A verifier could not be started.
        VerifyUnavailable = "verify_unavailable",
        /// An interrupted change could not be taken back whole.
        RollbackFailed = "rollback_failed",
        /// The history cannot be read.
        HistoryDamaged = "history_damaged",
        /// A git command failed.
        GitFailed = "git_failed",
    }
}

impl Code {
    /// Whether editgate could not act, as opposed to refusing.
    pub(crate) fn is_failure(self) -> bool {
        self.exit_status() == Code::Io.exit_status()
    }

    pub(crate) fn from_name(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Code::from_name(&name).ok_or_else(|| serde::de::Error::custom(format!("unknown code `{name}`")))
    }
}
