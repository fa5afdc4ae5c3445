//! The words for each warning.

use std::fmt;
use std::path::PathBuf;

use crate::base::words::{as_typed, count, in_bytes, listed, one_line, shortened};
use crate::base::{CommandFault, Limit, Notice, Optional, ProjectPath, Unswept};

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words(self))
    }
}

fn words(notice: &Notice) -> String {
    use Notice::*;
    let few = |paths: &[ProjectPath]| listed(paths.iter(), 5);
    let named = |paths: &[ProjectPath]| listed(paths.iter(), 10);
    let shown = |paths: &[PathBuf]| listed(paths.iter().map(|path| path.display()), 5);
    match notice {
        Worded(warning) => warning.message.clone(),
        Failed(step, cause) => match step {
            Optional::SyncLanding => format!("the change has landed, but may not survive a power cut: {cause}"),
            Optional::FinishLanding => {
                format!("the change has landed; the next command will finish recording it: {cause}")
            }
            Optional::RemoveTemporaries => cause.to_string(),
            Optional::KeepIncident => format!("recovery's records could not be kept: {cause}"),
            Optional::ReadOverrides => format!("overrides recorded in the history do not count: {cause}"),
            Optional::ReadPending => format!("{cause}, so it is left out, though it may hold pending work"),
            Optional::ReadForCheckpoint => format!("{cause}, so the checkpoint has it as last seen"),
            Optional::FinishCommit => format!("the commit was made, but git did not get to its end: {cause}"),
            Optional::Unstage => format!(
                "the work that was taken back is still staged; `git restore --staged PATH` unstages a file: {cause}"
            ),
            Optional::UpdateIndex => format!(
                "the commit was made, but the index still has the old files; the next editgate command tries again: \
                 {cause}"
            ),
        },

        Guard(finding) => format!("{}, which `check` may refuse. {}", finding.message, finding.mend),
        CutWhileHeld(finding) => {
            format!("{}. The commit is refused unless another file has gained that text by then.", finding.message)
        }
        IndexMismatch(name) => format!(
            "{name} does not end up as the patch's index line says: the patch was edited, or lost its last hunks"
        ),
        LooseMatch { name, patch_line, line, ignored } => {
            format!("the chunk at patch line {patch_line} matched {name} at line {line} only by ignoring {ignored}")
        }
        GroupChanged(paths) => {
            format!("another group now has {}, since this user is not in the former one", few(paths))
        }
        Rescued(path) => format!(
            "the history's copy of {path} was damaged, and has been saved again; `editgate doctor` checks the rest"
        ),
        RolledBack { files, session } => format!(
            "a change to {} by session {session} was interrupted, and has been taken back",
            count(*files, "file")
        ),
        Displaced { path, place, is_a_copy: true } => format!(
            "another program wrote to {path} while it was being replaced; its version is kept at {}",
            place.display()
        ),
        Displaced { path, place, .. } => format!("what another program put at {path} is now at {}", place.display()),
        Sweepable(path, age) => format!(
            "{path} is scratch: a sweep removes it once it is unmodified for {}",
            humantime::format_duration(*age)
        ),
        SweepFull => "there is more than one sweep can take; sweep again for the rest".into(),
        NotSwept(path, Unswept::ReadOnly) => format!("{path} stays: it is read-only"),
        NotSwept(path, Unswept::TooLarge) => {
            format!("{path} stays: it is over max_file_bytes, so its removal could not be undone")
        }
        NotSwept(path, Unswept::Unreadable(cause)) => format!("{path} stays: {cause}"),
        Incident(reason) => format!("raised an incident ({reason}); `editgate incidents` lists it"),
        IncidentCommand(fault) => {
            let fault = match fault {
                CommandFault::TimedOut(after) => format!("was ended after {}", humantime::format_duration(*after)),
                CommandFault::Failed(output) => format!("failed: {}", one_line(output.trim())),
                CommandFault::NotStarted(cause) => format!("could not be started: {cause}"),
            };
            format!("the incident is kept, but incident_command {fault}")
        }

        Reformatted { verifier, paths, has_landed: true } => format!("`{verifier}` rewrote {}", few(paths)),
        Reformatted { verifier, paths, .. } => format!("`{verifier}` would rewrite {}", few(paths)),
        OldFindings { verifier, count: old } => {
            format!("`{verifier}` still has {} from before, which may hide new ones", count(*old, "finding"))
        }
        OldOutput { verifier, build } => format!(
            "`{verifier}` may have run on old output, since `{}` did not pass before it\n{}",
            build.name, build.output
        )
        .trim_end()
        .into(),
        VerifierFailed { cause, output, .. } => format!("{cause}\n{output}").trim_end().into(),
        IgnoredNotLanded(paths) => format!("what the command did to ignored files does not land: {}", shown(paths)),
        StagePathWritten(paths) => {
            format!("the command wrote the stage's own path into {}: the stage is not mounted here", shown(paths))
        }
        SharedDiscarded { dirs, command } => format!(
            "what the command wrote to {} is discarded; if the project needs it, use `editgate record -- {command}`",
            shown(dirs)
        ),
        SharedChanged(dirs) => format!("{} changed in the project itself, which `undo` does not reverse", shown(dirs)),
        ProjectChanged { paths, old_bytes } => {
            let way_back = old_bytes.map_or(String::new(), |revision| {
                format!(
                    ". If that was the command, `editgate restore {} --force PATH` puts a file back",
                    revision.short()
                )
            });
            format!(
                "{} changed in the project itself while the command ran, and passed no verifier{way_back}",
                few(paths)
            )
        }

        TooLargeToJudge(path) => format!("{path} is over max_file_bytes, so its content was not judged"),
        BecameBinary(path) => format!("{path} was text and now has NUL bytes, so it was not judged"),
        LineageDropped(path) => format!(
            "`gc --keep` has dropped the earlier changes to {path}, so it is not known whether they all came through \
             the gate"
        ),
        CheckInsideStage => "no verifiers were run, since this check was itself started inside the stage".into(),
        SubmoduleDiffers(path) => format!(
            "verifiers see the working files of submodule {path}, which are not those of the recorded commit; check \
             that commit out there to verify it"
        ),
        Misnamed { verifier, path } => format!("`{verifier}` was not run on {path}, whose name is not UTF-8"),
        Uncommittable(path) => {
            format!("{path} is ignored by git, lies in a submodule, or is marked skip-worktree or assume-unchanged")
        }
        GitRefused { path, said } => format!("git would not take {path}: {said}"),

        DiscardedWork(paths) => {
            format!("the command took uncommitted work that is not this session's out of {}", named(paths))
        }
        ChangedProtected(paths) => {
            format!("the command changed {}, which the project does not let agents change", named(paths))
        }
        Lost(paths) => {
            format!("the command changed or removed {}, which `undo` cannot bring back: it was not saved", named(paths))
        }
        OverLimit(paths) => {
            let each = paths.iter().map(|(path, limit)| match limit {
                Limit::UntrackedFiles(most) => format!("{path} (over {most} untracked files)"),
                Limit::FileBytes => format!("{path} (over max_file_bytes)"),
                Limit::UntrackedFileBytes => format!("{path} (untracked, and over [record] max_file_bytes)"),
                Limit::CopiedBytes(most) => format!("{path} (untracked files take over {} MiB in all)", most >> 20),
            });
            format!("too large to save, so no undo or checkpoint covers it: {}", listed(each, 10))
        }
        NoSnapshot => "there is no snapshot from before this command, so what it changed cannot be undone".into(),
        NoDiff(paths) => format!("{} changed too, but is not saved, so there is no diff", named(paths)),
        Uncertain { revision, paths, sessions } => {
            let why = match sessions.len() {
                ..2 => "it changed while a command ran for long or was never seen to end, and may be a person's work".to_owned(),
                _ => format!(
                    "commands of the sessions {} overlapped, and any of them may have made it",
                    listed(sessions.iter(), 5)
                ),
            };
            let revision = revision.short();
            format!(
                "revision {revision} ({}) is left as it is: {why}; `editgate undo {revision}` takes it back",
                named(paths)
            )
        }
        UncertainHunks(paths) => format!(
            "changes to {} are left out, since they may not be the agent's; keep them in `editgate review` to have them \
             committed",
            named(paths)
        ),
        UncertainFails { verifier, paths } => format!(
            "`{verifier}` fails only with changes that may not be the agent's, so it was not sent back: {}",
            named(paths)
        ),
        TurnEnded { paths, is_untrusted: true, .. } => format!("changed {}; not checked, since the project is not trusted", listed(paths.iter(), 3)),
TurnEnded { paths, checked, held, .. } => super::verdicts::turn_ended(paths, checked, *held),
        KeptCopies { paths, id, is_certain } => format!(
            "{} {}, which git cannot give back. editgate has a copy, and `editgate restore {id}` brings that back.",
            if *is_certain {
                "the command removed or replaced"
            } else {
                "the command, or someone meanwhile, removed or replaced"
            },
            listed(paths.iter(), 10)
        ),
        LostRefs { names, is_certain: true } => format!(
            "the command left commits on no branch, from {}. To keep them, run `git branch NAME COMMIT`.",
            listed(names.iter(), 10)
        ),
        LostRefs { names, .. } => {
            format!("the command, or someone meanwhile, left commits on no branch, from {}", listed(names.iter(), 10))
        }
        HoldingSpace { bytes, keep } => format!(
            "editgate holds {} for undo, for up to {}. To free that now, and lose it for good, the user can run `editgate gc --copies`.",
            in_bytes(*bytes),
            count(keep.as_secs().div_ceil(86_400) as usize, "day")
        ),
        CannotCopy { paths, cause } => {
            format!("no undo covers {}, of which no copy could be made: {cause}", listed(paths.iter(), 10))
        }
        NotBroughtBack { names, why, id } => {
            let anyway = id
                .as_ref()
                .map_or(String::new(), |id| format!("; `editgate restore {id} PATH` brings a copy back all the same"));
            format!("not undone, since {why}: {}{anyway}", listed(names.iter(), 10))
        }
        InTheWayOfCopies { names, id } => format!(
            "not brought back, since something else has taken its place or its directory's: {}; move that away, and run `editgate restore {id} PATH`",
            listed(names.iter(), 10)
        ),
        Pushing { revisions, prompts, commands } => format!(
            "the history has {}, with the contents of files that were never committed, {} and {}. Any of that may hold a secret.",
            count(*revisions, "revision"),
            count(*prompts, "prompt"),
            count(*commands, "command")
        ),
        WeakenedCheck(path) => {
            format!("a failure went away after a check was switched off, skipped or reconfigured in {path}")
        }
        ForeignWork { commit, paths } => {
            format!("commit {} took in work that is not this session's: {}", commit.short(), named(paths))
        }
        CommitNotChecked(cause) => format!("the agent's commit or push goes ahead unchecked: {cause}"),
        CommitFails { cause, is_old: true } => {
            format!("the agent's commit or push goes ahead, although {cause}: it fails without the agent's work too")
        }
        CommitFails { cause, .. } => format!("the agent's commit or push goes ahead, although {cause}"),
        EndedEarly(verifier) => {
            format!("`{verifier}` ended early on an old error, so it has not checked all of the agent's work")
        }
        Overridden { codes, command } => {
            format!("the agent overrode {} to run: {}", codes.join(", "), one_line(&shortened(command, 200)))
        }
        StashedWork(paths) => format!(
            "uncommitted work in {} that is not this session's is in the stash now; bring it back with `git stash pop`",
            named(paths)
        ),
        WorkedElsewhere(root) => format!(
            "sessions from here have also worked in {}, which this leaves out; `editgate -C {} log --turns` lists that work",
            root.display(),
            as_typed(&[root.into()])
        ),
        UndoneElsewhere { root, result } => match result {
            Ok(Some(revision)) => {
                format!("the turn's work in {} is undone, as revision {} there", root.display(), revision.short())
            }
            Ok(None) => format!("the turn has work in {}", root.display()),
            Err(cause) => format!("the turn's work in {} stays: {cause}", root.display()),
        },
        HunksChanged(ids) => format!(
            "left alone, since its lines have changed or been committed meanwhile: hunk {}",
            listed(ids.iter(), 10)
        ),
        Conflict { path, why } => format!("{path}: {why}"),
        NotRestored { paths, is_whole_tree } => {
            let why = match is_whole_tree {
                true => "they are protected, or one side is not saved",
                false => "only what sessions changed is put back, unless the whole tree is asked for",
            };
            format!("these still differ from the checkpoint, since {why}: {}", listed(paths.iter(), 20))
        }
        ResolutionKept { paths, is_under_way } => format!(
            "the lines that settled a merge conflict stay, since its markers would come back: {}. {}",
            named(paths),
            match is_under_way {
                true => "`git status` says how to abort the merge.",
                false => "The merge is committed, and `git revert -m 1 COMMIT` takes all of it back.",
            }
        ),
        HeldDropped { paths, is_dry_run: false } => format!("dropped the held changes to {}", named(paths)),
        HeldDropped { paths, .. } => format!("would drop the held changes to {}", named(paths)),
        RestUnchecked => "nothing has checked the files without those hunks; `editgate verify` does".into(),
HeldLanded(paths) => format!("your held changes to {} pass now, and have been written", named(paths)),
        KeptFromHook(paths) => {
            format!("the pre-commit hook staged other uncommitted work in {}, which was left out", named(paths))
        }
        RevertsCommit(paths) => {
            format!("this takes back lines that are committed, in {}; the commit stays as it is", named(paths))
        }

        Untrusted(root) => format!(
            "{} has an .editgate.toml that you have not agreed to, so its checks do not run, and it hides and protects nothing. To agree, read it and run `editgate trust` there.",
            root.display()
        ),
        UntrustedHome(home) => format!(
            "nothing here is recorded, since the nearest repository is your home directory. Run `git init` in the agent's folder, or `editgate trust` in {} to have all of that recorded.",
            home.display()
        ),
        SettingsOverruled => "an agent has changed .editgate.toml, so the earlier settings stay in force. Read the change, and to agree to it, run `editgate trust`.".into(),
        HooksDisabled(file) => format!("no hook runs until \"disableAllHooks\" is taken out of {}", file.display()),
        NotOnPath => "`editgate` is not on PATH, and nothing is guarded until the host finds it there".into(),
        EntryKept(file) => format!("{} still runs editgate, by an entry that `setup` did not write so", file.display()),
    }
}
