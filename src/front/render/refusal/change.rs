//! Refusals on the write path, the guards' among them.

use super::say;
use crate::base::ChangeError::{self, *};
use crate::base::words::{count, in_bytes, one_line};
use crate::base::{Doomed, KeyOwner, Objection, ProjectPath, Why};
use crate::content::request::{MAX_NEW_DEPTH, MAX_REQUEST_BYTES, MAX_REQUEST_FILES, MAX_REQUEST_VALUES};
use crate::front::render::{FileReport, Frontend, Outcome, Way};

/// Released wrappers match on this, also for a file that was never read.
pub(super) fn stale(path: &ProjectPath) -> String {
    format!("stale edit: {path} changed since it was read")
}

pub(super) fn too_large() -> String {
    format!("the request is over the limit of {} MiB or {MAX_REQUEST_FILES} files", MAX_REQUEST_BYTES >> 20)
}

pub(super) fn words(error: &ChangeError, to: Frontend<'_>) -> Outcome {
    match error {
        NoOperations => say("the request has no operations", "Give at least one change to make."),
        TooLarge => say(too_large(), "Split it into smaller requests."),
        TooManyValues => say(
            format!("the request is over the limit of {MAX_REQUEST_VALUES} JSON values"),
            "Split it into smaller requests.",
        ),
        TooDeep { depth } => say(
            format!("the new file would be {depth} directories deep, and the limit is {MAX_NEW_DEPTH}"),
            "Give a path with fewer directories.",
        ),
        EmptyOldText => {
            say("the old text is empty", "Give the text to replace, or add text with `insert`, `append` or `write`.")
        }
        EmptyVerifier => say("--verify needs a command", "Give --verify a shell command, or leave it out."),
        VersionWithoutPath => say(
            "a version without a path is ambiguous in a request for several files",
            to.pick(
                "Write it as --expect PATH=VERSION.",
                "Put \"expected_version\" into the operation that it is for.",
            ),
        ),
        Stale { path, read, now, diff, by_later_request } => {
            let version = now.map_or("none".to_owned(), |now| now.0.to_hex_with_len(12).to_string());
            let is_shown = diff.as_deref().is_some_and(crate::content::text::is_whole_diff);
            let advice = |option: String| match is_shown {
                true => format!(
                    "Send the change again with {option}, fitted to the diff above. There is no need to read {path} again."
                ),
                false => format!(
                    "Read {path} again, then make the change on what it holds now. If you know what changed, {option} \
                     does instead of the read."
                ),
            };
            let next_action = match to {
                Frontend::Hook(way) if diff.is_some() && !is_shown => {
                    let tool =
                        if matches!(way, Way::Tools) { "editgate's MCP tool `read`" } else { "your tool for reading" };
                    format!(
                        "Too much has changed to show here. Read {path} again with {tool}, then make the edit anew."
                    )
                }
                Frontend::Hook(_) => {
                    "This counts as a read of what changed. Make the edit again, on what the file holds now.".into()
                }
                _ => to.pick(
                    advice(format!("--expect {version}")),
                    advice(format!("\"expected_version\": \"{version}\"")),
                ),
            };
            let mut outcome = say(stale(path), next_action).with_files([FileReport::new(path, *now)]);
            if let Some(read) = read {
                outcome = outcome.field("read_version", read);
            }
            match (now, diff) {
                _ if *by_later_request => {
                    outcome.text("A later request of this session changed it while this one waited.")
                }
                (None, _) => outcome.text("It has been deleted."),
                (_, Some(diff)) => outcome.text("Changes since the read:").diff(diff),
                _ => outcome,
            }
        }
        Missing(path) => say(format!("{path} does not exist"), "Check the path, or create the file with `write`."),
        SameFile { path, other } => say(
            format!("{path} cannot be created: on this disk that is the same name as {other}"),
            format!("Spell it {other}, or rename that first."),
        ),
        DirectoryRespelled(given) => say(
            format!("{given} differs from the file's name only in the case of a directory, which this disk ignores"),
            "Rename the directory with a shell command, under `editgate run` or `editgate record`.",
        ),
        MountPoint(path) => say(
            format!("{path} is a mount point, which can only be written in place, and so not safely"),
            "Change it with a shell command under `editgate record`, or mount its directory instead.",
        ),
        MoveTargetTaken(path) => say(
            format!("{path} already exists"),
            "Give the file's full new name, which nothing has yet, or remove what is there first.",
        ),
        PatchTargetTaken(path) => say(
            format!("{path} already exists"),
            "Read it, and change it rather than create it; or choose a name that is free.",
        ),
        NamesADirectory(given) => say(format!("{given} names a directory"), "Give the file's own name."),
        DirectoryInTheWay(path) => say(
            format!("{path} is a directory that holds other files"),
            "Remove or move every file in it in the same request, or choose another name.",
        ),
        ParentIsAFile { path, parent } => say(
            format!("{path} cannot be created, since {parent} is not a directory"),
            format!("Remove or move {parent} first, or choose another path."),
        ),
        ReadOnly { path, why } => {
            say(format!("{path} is read-only: {why}"), "Change another file, or have its owner make this one writable.")
        }
        ReadOnlyDirectory { path, directory } => say(
            format!("{path} cannot be created: this user may not write the directory {directory}"),
            "Choose another place, or have its owner make the directory writable.",
        ),
        BadLinkTarget(path) => say(
            format!("the link {path} would have no valid target"),
            "Give the link's target as its one line, or give a regular file's mode.",
        ),
        KeyLength { bytes, max_bytes } => say(
            format!("a key has 1 to {max_bytes} bytes, and this one has {bytes}"),
            "Give a key that names this one request, or none.",
        ),
        KeyReused { key, by } => {
            let owner = match by {
                KeyOwner::Revision(revision) => format!("revision {}", revision.short()),
                KeyOwner::HeldChange => "a change that the open transaction holds".into(),
                KeyOwner::EarlierCommit => "the commit of an earlier transaction".into(),
                KeyOwner::LandedMeanwhile(revision) => {
                    format!("revision {}, which landed while this transaction held it", revision.short())
                }
            };
            let next_action = match by {
                KeyOwner::LandedMeanwhile(_) => {
                    "Drop the files of that change from the transaction, and commit again.".into()
                }
                _ => to.pick(
                    "Repeat this request with a --key (or --call-id) of its own.",
                    "Repeat this request with a \"key\" (or \"call_id\") of its own.",
                ),
            };
            say(format!("the key `{}` was used for another request: {owner}", one_line(key)), next_action)
        }
        TransactionOpen { session, so } => say(
            format!("session {session} has a transaction open, so {so}"),
            to.pick(
                "End it with `editgate tx commit` or `editgate tx abort`, then repeat this.",
                "End it with the `tx` action \"commit\" or \"abort\", then repeat this.",
            ),
        ),
        NoTransaction(session) => say(
            format!("session {session} has no transaction open"),
            to.pick("Open one with `editgate tx begin`.", "Open one with the `tx` action \"begin\"."),
        ),
        Irreversible { doomed: Doomed { path, why, files, bytes, has_more, commits }, is_liftable } => {
            let why = match why {
                Why::History => "it holds the project's git history, or editgate's",
                Why::TooLarge => "it is over the 2 GiB that editgate copies",
                Why::NoRoom => "a copy would leave the disk with less than 64 MiB free",
                Why::Outside => "it is outside the project",
            };
            let commits =
                if *commits == 0 { String::new() } else { format!(", and {} on no remote", count(*commits, "commit")) };
            let there = format!(
                "{}{} ({}){commits}",
                if *has_more { "at least " } else { "" },
                count(*files, "file"),
                in_bytes(*bytes)
            );
            let anyway = "If your user has asked for just this, run the same command with EDITGATE_ALLOW=irreversible in front. Otherwise name less, or ask.";
            say(
                format!(
                    "this command would destroy {there} in {}, and nothing could bring that back: {why}",
                    path.display()
                ),
                if *is_liftable {
                    anyway
                } else {
                    "Name less, or ask your user to do it. This project allows no override."
                },
            )
            .text("The command did not run.")
        }
        StillHeld(held) => still_held(held, to),
        TransactionEnded => say(
            "the transaction was ended before it could land",
            "Commit the one that is open now, once it is complete.",
        ),
        TransactionChanged => say("the transaction changed while it was being verified", "Commit it again."),
        NotHeld(given) => say(format!("the transaction does not hold {given}"), "Name a file that `tx status` lists."),
        RollbackFailed(cause) => say(
            format!("an unfinished change could not be taken back: {cause}"),
            "Remove the cause, then run `editgate status`, which tries again.",
        ),
        RollbackLeftFiles(files) => say(
            format!(
                "an unfinished change was taken back, except in {}, which someone else has changed since",
                files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ")
            ),
            "Read what was left alone, since it may hold a part of that change, then repeat this request.",
        )
        .with_files(files.iter().map(|file| FileReport::new(&file.path, file.version)))
        .texts(files.iter().map(|file| match &file.old_bytes {
            Some(kept) => format!("{} was left alone; its bytes from before the change are at {kept}", file.path),
            None => format!("{} was left alone; it did not exist before the change", file.path),
        })),
    }
}

pub(super) fn guard(objection: &Objection, is_liftable: bool, to: Frontend<'_>) -> Outcome {
    let refuse = |message: &str, mend: &str| {
        let (name, lift) = (objection.guard(), format!("{mend} If it is meant, repeat it with"));
        match is_liftable {
            true => {
                say(message, to.pick(format!("{lift} --allow {name}."), format!("{lift} \"allow\": [\"{name}\"].")))
            }
            false => say(
                message,
                format!("{mend} [guard] never_allow in .editgate.toml keeps this guard from being overridden."),
            ),
        }
    };
    match objection {
        Objection::NotRead { path, session } => {
            refuse(&stale(path), &format!("Read {path} first, then repeat the change."))
                .text(format!("{path} has not been read in this session ({session})."))
        }
        Objection::PartialRead { path, unseen: (first, last), line_count } => refuse(
            &format!(
                "{path} would be replaced whole, but this session has not seen lines {first} to {last} of its {line_count}"
            ),
            &format!(
                "Change only the part that you saw with `edit`, or read the rest first (lines {first}:{last}). A line \
                 too long for a read shows whole only in `editgate read --raw`."
            ),
        ),
        Objection::HardLink(path) => refuse(
            &format!("{path} has other names (hard links), which would no longer be the same file"),
            "Find them with `find DIR -samefile FILE`, and decide whether they should change too. They may be outside the project, as in a backup; the person can then add \"hard_link\" to `allow` under [guard] in .editgate.toml.",
        ),
        Objection::Content(finding) => refuse(&finding.message, &finding.mend),
        Objection::AfterFixer(finding) => refuse(
            &format!("after a fixer's rewrite, {}", finding.message),
            "Look at what the verifiers with fix = true do to this file.",
        ),
    }
}

pub(super) fn still_held(held: &crate::base::HeldBy, to: Frontend<'_>) -> Outcome {
    let all: Vec<_> = held.iter().flat_map(|(_, paths)| paths).collect();
    let session = crate::base::words::shell_quoted(held.first().map_or("", |(session, _)| session));
    let message = format!("changes to {} are held, and are not on disk", crate::base::words::listed(all.iter(), 10));
    let (commit, abort) = match to {
        Frontend::Json => (format!("The tool `tx` with the action \"commit\" and the session {session}"), "\"abort\""),
        _ => (format!("`editgate --session {session} tx commit`"), "`tx abort`"),
    };
    let by = held
        .iter()
        .filter(|_| held.len() > 1)
        .map(|(id, paths)| format!("  session {id}: {}", crate::base::words::listed(paths.iter(), 10)));
    say(
        message,
        format!("Complete them before you finish. {commit} lands them or says what is missing; {abort} discards them."),
    )
    .texts(by)
}
