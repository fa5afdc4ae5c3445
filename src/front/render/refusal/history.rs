//! Refusals about the history and the commands that use it.

use std::path::Path;

use super::say;
use crate::base;
use crate::base::HistoryError::{self, *};
use crate::base::words::{as_typed, excerpt, listed, one_line, shell_quoted};
use crate::front::render::review::ago;
use crate::front::render::{Frontend, Outcome};

pub(super) fn words(error: &HistoryError, to: Frontend<'_>) -> Outcome {
    match error {
        Damaged { history, why } => say(
            format!("the history is damaged: {why}"),
            format!(
                "Run `editgate doctor`, which repairs recent revisions from the journal. If that fails, start a new \
                 history with {}",
                moving_aside(history)
            ),
        ),
        BeyondRepair { history, findings } => say(
            "the history is damaged: git fsck finds faults that the journal cannot repair",
            format!("Put back a copy of the history, or start a new one with {}", moving_aside(history)),
        )
        .text(excerpt(findings)),
        TooNew { history, format, known } => say(
            format!("the history {} has format {format}, newer than this editgate's {known}", history.display()),
            "Upgrade editgate. The history itself is sound.",
        ),
        Replaced(history) => say(
            format!("the history {} was moved or removed while this request ran", history.display()),
            "Nothing was written. Send the request again.",
        ),
        TransactionDamaged(why) => say(
            format!("the open transaction is damaged: {why}"),
            to.pick(
                "Run `editgate tx abort`, and make its changes again.",
                "Send {\"op\": \"tx\", \"action\": \"abort\"}, and make its changes again.",
            ),
        ),
        UnknownRevision(name) => say(
            format!("`{name}` is no revision of the history or of the project"),
            "Take an id from `log`, or give a checkpoint's name.",
        ),
        ProjectCommit(name) => say(
            format!("`{name}` is a commit of the project, not a revision of editgate's history"),
            "Name a revision that `log` lists, or use git for the project's commits.",
        ),
        AmbiguousSession { prefix, ids } => {
            say(format!("{} sessions start with `{prefix}`", ids.len()), "Give more of the session's id.")
                .texts(ids.iter().take(20).map(|id| format!("  {}", one_line(id))))
        }
        UnknownSession(prefix) => {
            say(format!("no session's id starts with `{prefix}`"), "Take an id from `editgate sessions`.")
        }
        EmptyPage => say("a limit of 0 would list nothing", "Ask for 1 revision or more."),
        NoGitCommand => say("no git command is given", "Add one, as in `editgate git log -p`."),
        WritingGitCommand(words) => say(
            format!("`git {words}` is not known to only read the history, which editgate alone writes"),
            "Use a command that reads, such as log, show, diff, blame or push. `undo`, `restore`, `checkpoint` and `gc` \
             change the history.",
        ),
        BadCheckpointName { name, why } => {
            say(format!("`{name}` cannot name a checkpoint: {why}"), "Choose another name, such as before-refactor.")
        }
        UnknownCheckpoint(name) => say(format!("there is no checkpoint `{name}`"), "Take a name from `editgate checkpoint --list`."),
        NotOfTheWholeTree(name) => say(
            format!("`{name}` is not a checkpoint that has the whole working tree"),
            to.pick(
                "Leave out --all, or take a name from `editgate checkpoint --list`.",
                "Leave out \"all\", or name another checkpoint.",
            ),
        ),
        UnknownTurn { id, is_ambiguous } => say(
            format!("{} turn that changed something has an id that starts with `{id}`", if *is_ambiguous { "more than one" } else { "no" }),
            to.pick("Take an id from `editgate log --turns`.", "Take an id from `log` with \"turns\": true."),
        ),
        NoTurnLeft(session) => say(
            match session {
                Some(session) => format!("session {session} has no turn that changed something and is not undone"),
                None => "there is no turn that changed something and is not undone".into(),
            },
            to.pick(
                "`editgate log --turns` lists the turns, and `editgate log` all revisions. A turn begins with \
                 `editgate turn`, or at each prompt once `editgate setup` has added a host's hooks.",
                "`log` lists the revisions, and with \"turns\": true the turns.",
            ),
        ),
        TurnUndone(id) => say(
            format!("turn {id} has been undone already"),
            "To bring it back, undo the revision that undid it; `log` lists it.",
        ),
        OnlyUncertainLeft(revisions, paths) => say(
format!("all that is left to undo is uncertain, and may be someone else's work: {}, in revision {}", listed(paths.iter(), 10), listed(revisions.iter().map(|revision| revision.short()), 10)),
"Go through it in `review`: `m` says that a hunk is yours, and `n` takes it out. `undo REV` takes back a whole \
             revision. To go past it, name an earlier turn or revision from `log`.",
        ),
        EitherOr(one, other) => say(format!("this takes either {one} or {other}, not both"), "Leave out one of the two."),
        NothingToUndoThere(paths) => say(
            format!("that work did not change {}", listed(paths.iter(), 5)),
            "Check the path, or look at `log` for the revisions that changed it.",
        ),
        UnknownHunks(ids) => say(
            format!("no session's pending hunk has the id {}", listed(ids.iter(), 10)),
            "A hunk gets another id when its lines change, and has none once it is committed. Take the ids from `diff`.",
        ),
        HunksBelongTogether(path) => say(
            format!("those hunks of {path} cannot be taken alone: they rest on uncommitted work that creates, removes or replaces the file"),
            "Name the file's other hunks too, if `diff` lists any. If git does not have the file yet, `promote --force` without --split or --hunk commits it whole; or name only the other files.",
        ),
        HoldsMovedLines { path, from, revision } => say(
            format!("that part of {path} has uncommitted lines of yours, which the agent moved there from {from}"),
            format!("Put them back first with `editgate undo {} --path {}`, or undo the whole turn.", revision.short(), as_typed(&[from.as_str().into()])),
        ),
        NothingToRedo => say("there is no undo left to reverse", "`editgate log` lists what has been done and undone."),
        CannotRedo => say(
            "the newest undo only brought back ignored files, branches or stashes, which `redo` leaves as they are",
            "To reverse an older undo, give its revision from `editgate log` to `editgate undo`.",
        ),
        HeldOnTop(path) => say(format!("a later turn holds a change to {path} on top of this one's"), "Undo the later turn first."),
        NothingKept => say("no uncommitted hunk has been kept", "Keep some in `editgate review`, or leave out --kept to commit all."),
        UndoOneAndAll => say("`undo` takes either one revision or all of a session's", "Leave out one of the two."),
        UndoAllOfDefault => say(
            "session `default` is shared by every caller that names none, so undoing all of it has to be asked for by name",
            to.pick(
                "Add --by default, or --by with an id from `editgate sessions`.",
                "Add \"by\": \"default\", or another session's id.",
            ),
        ),
        UndoObserved(revision) => say(
            format!("revision {} only records what editgate found, so it cannot be undone", revision.short()),
            "Undo an agent's revision, or go back to an earlier state with `restore`.",
        ),
        AlreadyUndone(revision) => say(
            format!("revision {} has been undone already", revision.short()), "To bring it back, undo the revision that undid it; `log` lists it. For the newest undo, that is `editgate redo`.",
        ),
        UndoDropped(revision) => say(
            format!("`gc --keep` dropped what revision {} replaced", revision.short()),
            "Restore its files from a commit of the project's.",
        ),
        NothingLeftToUndo(session) => say( if session == "default" && matches!(to, Frontend::Shell) { "you have no change of your own left to undo".into() } else { format!("session {session} has no change left to undo") },
            to.pick(
                "To undo an agent's last prompt, pass --turn. Or name a revision from `editgate log`, a hunk from `editgate diff` with --hunk, or a session from `editgate sessions` with --by.",
                "Give a revision from `log` as \"rev\".",
            ),
        ),
        UndoConflict { conflicts, files, wants_markers } => say(
            format!("cannot undo without losing later work in {}", names(files)),
            match wants_markers {
                true => "There is no text to mark. Undo the later change first, or change those files yourself.".into(),
                false => to.pick(
                    "Undo the later change first, or pass --markers to get conflict markers in the text and settle them \
                     by hand.",
                    "Undo the later change first, or read the file and reverse the change with `edit`.",
                ),
            },
        )
        .texts(conflicts.iter().take(100).map(|(path, why)| format!("  {path}: {why}")))
        .with_files(files),
        RestoreNeedsPaths(rev) => say(
            format!("`{rev}` is a commit of the project, which restores only the files that are named"),
            "Add the paths to restore.",
        ),
        NothingToRestore { path, commit: None } => say(
            format!("the history has no record of {path}"),
            "Check the path. The history holds only files that agents have changed; for others, restore from HEAD.",
        ),
        NothingToRestore { path, commit: Some(commit) } => {
            say(format!("{commit} has no record of {path}"), "Check the path, or name a revision that has it.")
        }
        HeadMoved { expected, head } => {
            let look = "Look at the newer revisions with `log`, then repeat this with";
            say(
                format!("the history has moved on from {expected} to {}", head.short()),
                to.pick(format!("{look} --expect-head {}.", head.short()), format!("{look} \"expected_head\": \"{head}\".")),
            )
            .field("head", head)
        }
        WouldDiscard { files, diff } => {
            let keep = "To keep them, use `undo`, which reverses only the agents' work. To discard them, read each file \
                        and name it";
            say(
                format!("restoring would discard your own uncommitted changes to {}", names(files)),
                to.pick(
                    format!("{keep}, or pass --force, which saves them in the history first."),
                    format!("{keep} in \"paths\"."),
                ),
            )
            .text("What it would do to them:")
            .diff(diff)
            .with_files(files)
        }
        ChangedWhileVerified(path) => say(
            format!("{} changed while the commit was being prepared", path.as_ref().map_or("HEAD", |path| path.as_str())),
            "Nothing was committed. Promote again.",
        ),
        NoCommitMessage => say("the commit needs a message", "Give one with -m."),
        NeverChanged(path) => {
            say(format!("no agent has changed {path}"), "Name files that `editgate status` lists as pending.")
        }
        OtherWork(files) => say(
            match files.iter().all(|(_, work)| matches!(work, base::OtherWork::Torn { .. } | base::OtherWork::Moved(_))) {
                true => format!("the commit would have only part of a change, in {}", names(files)),
                false => format!("the commit would take in other work too, in {}", names(files)),
            },
            match files.iter().map(|(_, work)| work).collect::<Vec<_>>() {
                all if all.iter().any(|work| matches!(work, base::OtherWork::Torn { .. })) => {
                    "Commit those files whole with `editgate promote --force`, without --split or --hunk, or name only the other files."
                }
                all if all.iter().any(|work| matches!(work, base::OtherWork::Moved(_))) => {
                    "Name that hunk too, or pass --force to commit half of the move."
                }
                all if all.iter().any(|work| matches!(work, base::OtherWork::Beneath(_))) => {
                    "Name only the other files, choose other hunks with --hunk (`editgate diff` lists them), or pass --force to commit these with the work that they replaced."
                }
                all if all.iter().all(|work| matches!(work, base::OtherWork::Staged)) => {
                    "Commit or unstage those changes first, name the other files, or pass --force to commit these all the same."
                }
                _ => "Pass --split to commit only the sessions' hunks of them, or --force to commit them whole.",
            },
        )
        .texts(files.iter().map(|(path, work)| match work {
            base::OtherWork::Outside => format!("  {path} also has your own changes"),
            base::OtherWork::Beneath(ids) => {
                format!("  {path}: hunk {} replaced or moved someone else's uncommitted lines", listed(ids.iter(), 10))
            }
            base::OtherWork::Torn { by, line } => {
                let who = by.as_ref().map_or("by you".into(), |id| format!("by session {id}"));
                format!("  {path}:{line}: a line of the change has since been changed {who}")
            }
            base::OtherWork::Moved(id) => format!("  {path}: hunk {id} has the other half of a move"),
            base::OtherWork::Staged => format!("  {path} also has staged changes that are nowhere else"),
            base::OtherWork::Sessions(ids) => format!("  {path} also has changes by session {}", ids.join(", ")),
        })),
        UnknownEvidence(uri) => {
            say(format!("this project has no evidence at {uri}"), "Take a URI from `editgate incidents`.")
        }
        NoReviewer => say("--reviewed-by is empty", "Give the name of whoever looked at the incidents."),
        CoolingDown { opened, left } => say(
            format!("the breaker opened {}, and cools down for another {}", ago(*opened), humantime::format_duration(*left)),
            "Reset it once that time has passed, or now with --force.",
        ),
    }
}

fn moving_aside(history: &Path) -> String {
    let path = history.to_string_lossy();
    let path = shell_quoted(&path);
    format!("`mv {path} {path}.damaged`; your working files stay as they are.")
}

fn names<T>(files: &[(crate::base::ProjectPath, T)]) -> String {
    files.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>().join(", ")
}
