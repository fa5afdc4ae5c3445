//! Every refusal, with its code and its data. The files in `render/refusal` have the words, a file for each enum.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Code, Error};
use crate::base::file::Version;
use crate::base::guard::{Finding, Guard};
use crate::base::id::Revision;
use crate::base::path::ProjectPath;
use crate::base::report::VerifierReport;
use crate::base::session::SessionId;

macro_rules! refusals {
    ($($area:ident($name:ident) { $(
        $(#[$doc:meta])* $variant:ident $(($($tuple:tt)*))? $({ $($fields:tt)* })? => $code:ident,
    )* })*) => {
        #[derive(Debug, thiserror::Error)]
        #[error("{}", self.code())]
        pub(crate) enum Refusal {
            $(#[error(transparent)] $area(#[from] $name),)*
            /// A guard that can be lifted, unless `is_liftable` says that the project forbids it.
            Guard { objection: Objection, is_liftable: bool },
            Usage(Usage),
        }

        impl Refusal {
            pub fn code(&self) -> Code {
                match self {
                    $($(Refusal::$area($name::$variant { .. }) => Code::$code,)*)*
                    Refusal::Guard { objection, .. } => objection.guard().code(),
                    Refusal::Usage(usage) => usage.code,
                }
            }
        }

        $(
            #[derive(Debug, thiserror::Error)]
            #[error("{}", stringify!($name))]
            pub(crate) enum $name {
                $($(#[$doc])* $variant $(($($tuple)*))? $({ $($fields)* })?,)*
            }
        )*
    };
}

refusals! {
    Project(ProjectError) {
        NoProject(PathBuf) => NoProject,
        NotADirectory(PathBuf) => BadRequest,
        ConfigUnreadable(String) => BadConfig,
        /// `line` is its number and its text.
        ConfigInvalid { why: String, line: Option<(usize, String)> } => BadConfig,
        BaseConfigNotAFile => BadConfig,
        SettingsInvalid { path: String, why: String } => BadConfig,
        NoUserSettings { is_of_a_host: bool } => BadRequest,
        /// Completes "the path ...".
        BadPath(&'static str) => BadRequest,
        Unresolvable { given: String, #[source] cause: io::Error } => NotAFile,
        Outside { given: String, root: PathBuf } => OutsideProject,
        NameNotUtf8(String) => BadRequest,
        Protected { path: ProjectPath, by: Protection } => Protected,
        OnlyThePerson(&'static str) => Protected,
        IsDirectory(ProjectPath) => NotAFile,
        IsSpecial(ProjectPath) => NotAFile,
        FileTooLarge { path: ProjectPath, bytes: u64, max_bytes: u64 } => TooLarge,
        UnknownEncoding { path: ProjectPath, label: String, why: String } => Encoding,
        NothingToRead => BadRequest,
        LeftOut(ProjectPath) => NotFound,
        NotThereToRead { path: ProjectPath, rev: Option<String> } => NotFound,
        NoSuchLine { path: ProjectPath, line: usize, line_count: usize } => BadRequest,
        AlreadyInitialised => Exists,
    }

    System(SystemError) {
        Io { doing: String, #[source] cause: io::Error, place: Option<Movable> } => Io,
        /// `holder` completes "waiting for ...".
        Busy { holder: String, waited: Duration } => Busy,
        Cancelled => Busy,
        PastDeadline => Busy,
        BadLockTimeout { value: String, why: String } => BadRequest,
        GitMissing(#[source] io::Error) => GitFailed,
        GitFailed { verb: String, status: std::process::ExitStatus, output: String } => GitFailed,
        IndexUnreadable(String) => GitFailed,
        IndexLocked(PathBuf) => GitFailed,
        CommitUnreadable { path: ProjectPath, commit: gix::ObjectId, why: String } => GitFailed,
        BlobUnreadable(#[source] io::Error) => GitFailed,
        /// A merge, rebase or the like, which a commit would conclude (`concludes`) or be dropped by.
        GitUnderWay { operation: &'static str, concludes: bool } => GitFailed,
        NothingToCommitTo => BadRequest,
        NothingToCheck(PathBuf) => BadRequest,
        NoHistoryToCheckBy => BadRequest,
        UnmergedIndex(String) => Conflict,
        NotARange(String) => BadRequest,
        UnknownCommit { name: String, is_shallow: bool } => UnknownRevision,
        NoMergeBase { range: String, is_shallow: bool } => UnknownRevision,
    }

    History(HistoryError) {
        Damaged { history: PathBuf, why: String } => HistoryDamaged,
        BeyondRepair { history: PathBuf, findings: String } => HistoryDamaged,
        TooNew { history: PathBuf, format: u32, known: u32 } => HistoryDamaged,
        Replaced(PathBuf) => Busy,
        TransactionDamaged(String) => HistoryDamaged,
        UnknownRevision(String) => UnknownRevision,
        ProjectCommit(String) => UnknownRevision,
        AmbiguousSession { prefix: String, ids: Vec<String> } => BadRequest,
        UnknownSession(String) => NotFound,
        EmptyPage => BadRequest,
        NoGitCommand => BadRequest,
        WritingGitCommand(String) => Protected,
        BadCheckpointName { name: String, why: &'static str } => BadRequest,
        UnknownCheckpoint(String) => UnknownRevision,
        NotOfTheWholeTree(String) => BadRequest,
        UnknownTurn { id: String, is_ambiguous: bool } => UnknownRevision,
        /// Of that session, or of any.
        NoTurnLeft(Option<String>) => NothingToUndo,
        TurnUndone(String) => NothingToUndo,
        OnlyUncertainLeft(Vec<Revision>, Vec<ProjectPath>) => NothingToUndo,
        /// Two things that one request cannot both ask for.
        EitherOr(&'static str, &'static str) => BadRequest,
        NothingToUndoThere(Vec<ProjectPath>) => NothingToUndo,
        UnknownHunks(Vec<String>) => NotFound,
        HunksBelongTogether(ProjectPath) => Conflict,
        NothingToRedo => NothingToUndo,
        CannotRedo => NothingToUndo,
        HeldOnTop(ProjectPath) => Conflict,
        NothingKept => NotFound,
        HoldsMovedLines { path: ProjectPath, from: ProjectPath, revision: Revision } => Conflict,
        UndoOneAndAll => BadRequest,
        UndoAllOfDefault => BadRequest,
        UndoObserved(Revision) => BadRequest,
        AlreadyUndone(Revision) => NothingToUndo,
        UndoDropped(Revision) => NothingToUndo,
        NothingLeftToUndo(String) => NothingToUndo,
        /// Each file with what is in the way, and each with its version.
        UndoConflict { conflicts: Vec<(ProjectPath, String)>, files: Vec<FileVersion>, wants_markers: bool } => Conflict,
        RestoreNeedsPaths(String) => BadRequest,
        /// `commit` is `None` for the history.
        NothingToRestore { path: ProjectPath, commit: Option<String> } => NotFound,
        HeadMoved { expected: String, head: Revision } => Stale,
        WouldDiscard { files: Vec<FileVersion>, diff: String } => Stale,
        /// This file, or else HEAD, changed while `promote` ran the verifiers.
        ChangedWhileVerified(Option<ProjectPath>) => Stale,
        NoCommitMessage => BadRequest,
        NeverChanged(ProjectPath) => NotFound,
        OtherWork(Vec<(ProjectPath, OtherWork)>) => Conflict,
        UnknownEvidence(String) => NotFound,
        NoReviewer => BadRequest,
        CoolingDown { opened: i64, left: Duration } => CoolingDown,
    }

    Change(ChangeError) {
        NoOperations => BadRequest,
        TooLarge => TooLarge,
        TooManyValues => TooLarge,
        TooDeep { depth: usize } => TooLarge,
        EmptyOldText => BadRequest,
        EmptyVerifier => BadRequest,
        VersionWithoutPath => BadRequest,
        /// `read` and `diff` are there if the bytes that were read are known.
        Stale { path: ProjectPath, read: Option<Version>, now: Option<Version>, diff: Option<String>, by_later_request: bool } => Stale,
        Missing(ProjectPath) => NotFound,
        MoveTargetTaken(ProjectPath) => Exists,
        SameFile { path: ProjectPath, other: ProjectPath } => Exists,
        DirectoryRespelled(String) => Exists,
        MountPoint(ProjectPath) => ReadOnly,
        PatchTargetTaken(ProjectPath) => Exists,
        NamesADirectory(String) => NotAFile,
        DirectoryInTheWay(ProjectPath) => NotAFile,
        ParentIsAFile { path: ProjectPath, parent: ProjectPath } => NotAFile,
        ReadOnly { path: ProjectPath, why: &'static str } => ReadOnly,
        ReadOnlyDirectory { path: ProjectPath, directory: ProjectPath } => ReadOnly,
        BadLinkTarget(ProjectPath) => BadPatch,
        KeyLength { bytes: usize, max_bytes: usize } => BadRequest,
        KeyReused { key: String, by: KeyOwner } => KeyReused,
        /// `so` completes "a transaction is open, so ...".
        TransactionOpen { session: SessionId, so: &'static str } => TxOpen,
        NoTransaction(SessionId) => BadRequest,
        /// The agent stops while these sessions hold these files.
        StillHeld(HeldBy) => TxOpen,
        Irreversible { doomed: Doomed, is_liftable: bool } => Irreversible,
        TransactionEnded => BadRequest,
        TransactionChanged => TxOpen,
        NotHeld(String) => NotFound,
        RollbackFailed(#[source] Error) => RollbackFailed,
        RollbackLeftFiles(Vec<LeftAlone>) => RollbackFailed,
    }

    Stage(StageError) {
        /// A verifier that did not pass, for any reason but the next three.
        Failed { report: VerifierReport, fault: Fault } => VerifyFailed,
        AlreadyFailing { report: VerifierReport, is_liftable: bool } => AlreadyFailing,
        TimedOut { report: VerifierReport, timeout: Duration } => VerifyTimeout,
        Unavailable(VerifierReport) => VerifyUnavailable,
        Interrupted => VerifyUnavailable,
        ChangeFromInside => BadRequest,
        VerifyFromInside => BadRequest,
        Unmerged(PathBuf) => BadRequest,
        IgnoredDirectory(PathBuf) => BadRequest,
        ArgumentReachesProject(PathBuf) => BadRequest,
        ChangedOutside(Vec<PathBuf>) => BadRequest,
        ChangedPackages { command: String, packages: Vec<PathBuf> } => BadRequest,
        ChangedTooMuch => TooLarge,
        ChangedMisnamed(PathBuf) => BadRequest,
        ChangedMeanwhile(ProjectPath) => Stale,
        /// `timeout` is there if the command ran into it.
        CommandFailed { command: String, exit_code: Option<i32>, timeout: Option<Duration>, output: String, involves_shared: bool } => CommandFailed,
    }

    Text(TextError) {
        NoMatch(Box<Miss>) => NoMatch,
        /// `lines` are those of the first matches; `anchors` are wider texts that are unique, each with its line.
        Ambiguous { name: String, lines: Vec<usize>, total: usize, anchors: Vec<(usize, String)> } => Ambiguous,
        Binary { name: String, line: usize, likely_encoding: Option<&'static str> } => Binary,
        WouldBeBinary(String) => Binary,
        Undecodable { name: String, encoding: &'static str, byte: u8, offset: usize, line: Option<usize>, has_bom: bool } => Encoding,
        Unencodable { name: String, encoding: &'static str, character: char, wider: Option<&'static str> } => Encoding,
        SplitSequence { name: String, encoding: &'static str } => Encoding,
        Overlap(String) => BadRequest,
        TooManyReplacements { name: String, max_bytes: usize } => TooLarge,
        InsertPastEnd { name: String, after_line: usize, line_count: usize } => BadRequest,
        /// A parser's own diagnosis of a line, with its text if that helps.
        BadPatch { line: usize, text: Option<String>, why: String, mend: String } => BadPatch,
        PatchEncoding => BadPatch,
        /// Says how a patch of the wanted format starts.
        NoPatch(&'static str) => BadPatch,
        HunkEncoding { name: String, line: usize } => Encoding,
        BinaryPatchTooLarge { line: usize, bytes: usize, max_bytes: u64 } => TooLarge,
        BinaryPatchVersion { name: String, id: String } => NoMatch,
        NotEmpty(String) => Exists,
        PartialDeletion { name: String, line_count: usize } => NoMatch,
        OutOfPlace { name: String, line: usize } => NoMatch,
        IsTheResult(String) => NoMatch,
        AlreadyApplied { name: String, line: usize } => NoMatch,
        NotForALink(String) => NoMatch,
        NotAtEdge { name: String, is_start: bool } => NoMatch,
        FinalNewline { name: String, file_lacks_it: bool } => NoMatch,
        NoPlace { name: String, line_count: usize } => NoMatch,
    }
}

/// A front end's refusal of its own input, which it words itself.
#[derive(Debug)]
pub(crate) struct Usage {
    pub code: Code,
    pub message: String,
    pub next_action: String,
    /// The line of the input that is at fault.
    pub line: Option<usize>,
}

/// What a guard has against a change.
#[derive(Debug)]
pub(crate) enum Objection {
    NotRead {
        path: ProjectPath,
        session: SessionId,
    },
    PartialRead {
        path: ProjectPath,
        unseen: (usize, usize),
        line_count: usize,
    },
    HardLink(ProjectPath),
    Content(Finding),
    /// The same, in what a fixer made of the change.
    AfterFixer(Finding),
}

impl Objection {
    pub fn guard(&self) -> Guard {
        match self {
            Objection::NotRead { .. } => Guard::NotRead,
            Objection::PartialRead { .. } => Guard::PartialRead,
            Objection::HardLink(_) => Guard::HardLink,
            Objection::Content(finding) | Objection::AfterFixer(finding) => finding.guard,
        }
    }
}

/// How a verifier failed.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// Nobody asked whether it fails without the change.
    Failed,
    /// It passes, or is skipped, without the change.
    Broken,
    /// It is no fixer, and changed this file's bytes.
    Rewrote(ProjectPath),
    /// It is a fixer, and did more to this file than rewrite it.
    Replaced(ProjectPath),
    /// It is a fixer, and keeps undoing another's work.
    Unsettled,
    /// It has `only_new`, and this many findings that it has not without the change.
    New(usize),
    /// The same, but without the change it ends early, so they may be old. `already_failing` lifts this.
    Uncovered(usize),
    /// It has `only_new`, and its findings cannot be compared. Completes "it ...".
    InDoubt(String),
}

/// What a command would destroy for good.
#[derive(Debug)]
pub(crate) struct Doomed {
    pub path: std::path::PathBuf,
    pub why: Why,
    pub files: usize,
    pub bytes: u64,
    /// Counting has stopped before the end.
    pub has_more: bool,
    /// Commits that are on no remote.
    pub commits: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Why {
    /// It has the project's git directory or its history.
    History,
    TooLarge,
    NoRoom,
    Outside,
}

impl Fault {
    /// Whether the verifier found fault with the code, as opposed to misbehaving.
    pub fn is_in_the_code(&self) -> bool {
        !matches!(self, Fault::Rewrote(_) | Fault::Replaced(_) | Fault::Unsettled)
    }
}

/// Old text that is not in a file, with what it takes to get it right on the next try.
#[derive(Debug, Default)]
pub(crate) struct Miss {
    pub name: String,
    pub is_file_empty: bool,
    pub has_line_numbers: bool,
    pub has_escapes: bool,
    /// The line at which the new text is already.
    pub applied_at: Option<usize>,
    /// The line at which the most similar text starts, and that text.
    pub nearest: Option<(usize, String)>,
    pub differences: Vec<String>,
    /// The lines of other text that is just as near.
    pub rivals: Vec<usize>,
    /// Whether the nearest text has nothing for the old text's first lines, and for its last.
    pub lacks: [bool; 2],
}

#[derive(Debug)]
pub(crate) enum HunkMiss {
    OldLines,
    Anchor(String),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Protection {
    Internal,
    Hidden,
    Settings,
    Protected,
    NotWritable,
}

/// What a setting can put somewhere else.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Movable {
    History,
    Stage,
}

#[derive(Debug)]
pub(crate) enum KeyOwner {
    Revision(Revision),
    HeldChange,
    EarlierCommit,
    /// It landed while the open transaction held the key.
    LandedMeanwhile(Revision),
}

/// What a pending file holds besides the work that is to be committed.
#[derive(Debug)]
pub(crate) enum OtherWork {
    Outside,
    Staged,
    Sessions(Vec<String>),
    /// These hunks replaced someone else's uncommitted lines.
    Beneath(Vec<String>),
    /// Part of a change has been changed again near that line, by a session or else by the person.
    Torn {
        by: Option<String>,
        line: usize,
    },
    /// This hunk has the other half of a move.
    Moved(String),
}

/// A file that someone changed during an unfinished landing, and that the rollback therefore left alone.
#[derive(Debug)]
pub(crate) struct LeftAlone {
    pub path: ProjectPath,
    pub version: Option<Version>,
    /// Where its bytes from before the landing are kept.
    pub old_bytes: Option<String>,
}

pub(crate) type FileVersion = (ProjectPath, Option<Version>);

/// Sessions, each with the files that it holds.
pub(crate) type HeldBy = Vec<(String, Vec<ProjectPath>)>;
