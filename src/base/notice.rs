//! Every warning, with its code and its data. `front/render/notice.rs` has the words.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::{Code, Error};
use super::guard::{Finding, Guard};
use super::id::Revision;
use super::path::ProjectPath;
use super::report::Warning;
use super::session::SessionId;
use super::{VerifierFinding, VerifierReport, VerifierStatus};

/// The code of what a `hold` verifier finds in an edit that cannot be held.
pub(crate) const TO_MEND: &str = "to_mend";
/// The code that says that something cannot be brought back.
pub(crate) const NOT_RECORDED: &str = "not_recorded";

type Paths = Vec<ProjectPath>;

/// Something to know that did not stop the request. It is stored, and given to callers, as a [`Warning`].
#[derive(Clone, Debug, Serialize)]
#[serde(into = "Warning")]
#[rustfmt::skip]
pub(crate) enum Notice {
    /// One that a front end has made, or that was read from the history.
    Worded(Warning),
    /// A step that the request could do without.
    Failed(Optional, Arc<Error>),

    Guard(Finding),
    /// A held change has taken most of a file's text.
    CutWhileHeld(Finding),
    IndexMismatch(String),
    LooseMatch { name: String, patch_line: usize, line: usize, ignored: &'static str },
    GroupChanged(Paths),
    Rescued(ProjectPath),
    RolledBack { files: usize, session: SessionId },
    /// What could not be copied is still where a landing has put it.
    Displaced { path: ProjectPath, place: PathBuf, is_a_copy: bool },
    Sweepable(ProjectPath, Duration),
    SweepFull,
    NotSwept(ProjectPath, Unswept),
    Incident(String),
    IncidentCommand(CommandFault),

    Reformatted { verifier: String, paths: Paths, has_landed: bool },
    OldFindings { verifier: String, count: usize },
    OldOutput { verifier: String, build: VerifierReport },
    VerifierFailed { code: &'static str, verifier: String, cause: Arc<Error>, output: String },
    IgnoredNotLanded(Vec<PathBuf>),
    StagePathWritten(Vec<PathBuf>),
    SharedDiscarded { dirs: Vec<PathBuf>, command: String },
    SharedChanged(Vec<PathBuf>),
    /// `old_bytes` has those of the files that were there before.
    ProjectChanged { paths: Paths, old_bytes: Option<Revision> },

    TooLargeToJudge(ProjectPath),
    BecameBinary(ProjectPath),
    LineageDropped(ProjectPath),
    CheckInsideStage,
    SubmoduleDiffers(String),
    Misnamed { verifier: String, path: ProjectPath },
    Uncommittable(ProjectPath),
    GitRefused { path: ProjectPath, said: String },

    DiscardedWork(Paths),
    StashedWork(Paths),
    ChangedProtected(Paths),
    Lost(Paths),
    OverLimit(Vec<(ProjectPath, Limit)>),
    NoSnapshot,
    NoDiff(Paths),
    /// `sessions` are those whose commands overlapped, if any did.
    Uncertain { revision: Revision, paths: Paths, sessions: Vec<String> },
    UncertainHunks(Paths),
    UncertainFails { verifier: String, paths: Paths },
    /// The person's line. `held` counts the sessions that still hold changes.
    TurnEnded { paths: Paths, checked: Vec<Checked>, held: usize, is_untrusted: bool },
    WeakenedCheck(ProjectPath),
    /// A command has destroyed files that no revision has, and there are copies. `id` is that of the copies.
    KeptCopies { paths: Vec<String>, id: String, is_certain: bool },
    /// It has deleted branches, tags or stashes, or moved them off their commits.
    LostRefs { names: Vec<String>, is_certain: bool },
    HoldingSpace { bytes: u64, keep: Duration },
    CannotCopy { paths: Vec<String>, cause: String },
    /// What an undo has left as it is, with why. `id` is that of copies which can be restored all the same.
    NotBroughtBack { names: Vec<String>, why: &'static str, id: Option<String> },
    InTheWayOfCopies { names: Vec<String>, id: String },
    Pushing { revisions: usize, prompts: usize, commands: usize },
    ForeignWork { commit: Revision, paths: Paths },
    CommitNotChecked(Arc<Error>),
    CommitFails { cause: Arc<Error>, is_old: bool },
    EndedEarly(String),
    /// A command has overridden these guards.
    Overridden { codes: Vec<String>, command: String },
    /// The same turn has worked in another work tree.
    UndoneElsewhere { root: PathBuf, result: Result<Option<Revision>, Arc<Error>> },
    WorkedElsewhere(PathBuf),
    HunksChanged(Vec<String>),
    Conflict { path: ProjectPath, why: String },
    NotRestored { paths: Paths, is_whole_tree: bool },
    RevertsCommit(Paths),
    ResolutionKept { paths: Paths, is_under_way: bool },
    HeldDropped { paths: Paths, is_dry_run: bool },
    HeldLanded(Paths),
    RestUnchecked,
    /// A commit hook has staged the person's work in these, which stays out of the commit.
    KeptFromHook(Paths),

    Untrusted(PathBuf),
    UntrustedHome(PathBuf),
    SettingsOverruled,
    HooksDisabled(PathBuf),
    NotOnPath,
    EntryKept(PathBuf),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Optional {
    SyncLanding,
    FinishLanding,
    RemoveTemporaries,
    KeepIncident,
    ReadOverrides,
    ReadPending,
    ReadForCheckpoint,
    FinishCommit,
    UpdateIndex,
    Unstage,
}

#[derive(Clone, Debug)]
pub(crate) enum Unswept {
    ReadOnly,
    TooLarge,
    Unreadable(Arc<Error>),
}

#[derive(Clone, Debug)]
pub(crate) enum CommandFault {
    TimedOut(Duration),
    /// With its output.
    Failed(String),
    NotStarted(Arc<std::io::Error>),
}

/// Why something is too large to be saved.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    UntrackedFiles(usize),
    FileBytes,
    UntrackedFileBytes,
    CopiedBytes(u64),
}

impl Notice {
    pub fn worded(code: &str, message: impl Into<String>) -> Notice {
        Notice::Worded(Warning { code: code.to_owned(), message: message.into() })
    }

    pub fn failed(step: Optional, cause: Error) -> Notice {
        Notice::Failed(step, cause.into())
    }

    pub fn code(&self) -> &str {
        use Notice::*;
        match self {
            Worded(warning) => &warning.code,
            Failed(Optional::SyncLanding, _) => "not_durable",
            Failed(Optional::FinishCommit | Optional::UpdateIndex, _) => Code::GitFailed.name(),
            Failed(_, cause) => cause.code().name(),
            Guard(finding) | CutWhileHeld(finding) => finding.guard.name(),
            IndexMismatch(_) => "index_mismatch",
            LooseMatch { .. } => "loose_match",
            GroupChanged(_) => "group_changed",
            Rescued(_) => Code::HistoryDamaged.name(),
            RolledBack { .. } => "rolled_back",
            Displaced { .. } => "displaced",
            Sweepable(..) => "sweepable",
            SweepFull | TooLargeToJudge(_) => Code::TooLarge.name(),
            NotSwept(..) | CheckInsideStage | Misnamed { .. } | Uncommittable(_) => "skipped",
            GitRefused { .. } | KeptFromHook(_) => "skipped",
            Incident(_) => "incident",
            IncidentCommand(_) => "incident_command_failed",
            Reformatted { .. } => "reformatted",
            OldFindings { .. } => Code::AlreadyFailing.name(),
            VerifierFailed { code, .. } => code,
            IgnoredNotLanded(_) => "not_landed",
            StagePathWritten(_) => "stage_path",
            SharedDiscarded { .. } | SharedChanged(_) => "shared_changed",
            ProjectChanged { .. } => "project_changed",
            BecameBinary(_) => Code::Binary.name(),
            LineageDropped(_) => self::Guard::Ungated.name(),
            SubmoduleDiffers(_) => "submodule_differs",
            DiscardedWork(_) | KeptCopies { .. } | LostRefs { .. } => "discarded_work",
            ChangedProtected(_) => Code::Protected.name(),
            Lost(_) | OverLimit(_) | NoSnapshot | NoDiff(_) | CannotCopy { .. } => NOT_RECORDED,
            Uncertain { .. } | UncertainHunks(_) | UncertainFails { .. } => "uncertain",
            StashedWork(_) => "stashed_work",
            TurnEnded { .. } => "turn",
            WeakenedCheck(_) => "weakened_check",
            HoldingSpace { .. } => "space_held",
            Pushing { .. } => "pushing",
            ForeignWork { .. } => "foreign_work",
            CommitNotChecked(_) | EndedEarly(_) | OldOutput { .. } | RestUnchecked => "not_checked",
            CommitFails { is_old: true, .. } => Code::AlreadyFailing.name(),
            CommitFails { .. } => Code::VerifyFailed.name(),
            Overridden { .. } => "overridden",
            UndoneElsewhere { .. } | WorkedElsewhere(_) => "other_work_tree",
            HunksChanged(_) => "hunk_changed",
            Conflict { .. } => Code::Conflict.name(),
            NotRestored { .. } | NotBroughtBack { .. } | InTheWayOfCopies { .. } | ResolutionKept { .. } => {
                "not_restored"
            }
            HeldDropped { .. } => "held_dropped",
            HeldLanded(_) => "held_landed",
            RevertsCommit(_) => "reverts_commit",
            Untrusted(_) | UntrustedHome(_) | SettingsOverruled => "untrusted",
            HooksDisabled(_) => "hooks_disabled",
            NotOnPath => "not_on_path",
            EntryKept(_) => "entry_kept",
        }
    }
}

/// Why a verifier's good result does not cover all of the work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Gap {
    /// It found nothing new, but ended early on an old error.
    EndedEarly,
    /// It may have run on old output of this verifier, which has not passed.
    After(String),
}

/// What one verifier made of a turn's work.
#[derive(Clone, Debug)]
pub(crate) struct Checked {
    pub name: String,
    /// `None` if it has not run.
    pub status: Option<VerifierStatus>,
    pub gap: Option<Gap>,
    pub first: Option<VerifierFinding>,
    /// Unless it ran on the working tree.
    pub commit: Option<Revision>,
}

impl From<Notice> for Warning {
    fn from(notice: Notice) -> Warning {
        Warning { code: notice.code().to_owned(), message: notice.to_string() }
    }
}

impl<'de> Deserialize<'de> for Notice {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Notice, D::Error> {
        Warning::deserialize(deserializer).map(Notice::Worded)
    }
}
