//! Which of the pending hunks a commit takes, and whether it can without other people's work.

use std::collections::{BTreeSet, HashSet};

use crate::base::{Content, Guard, HistoryError, Notice, OtherWork, ProjectPath, Result, State, Version, is_under};
use crate::content::request::PromoteRequest;
use crate::repo::history::{History, required_session};
use crate::repo::ownership::{self, Author, Hunk, Made, OwnedFile, Wanted};
use crate::repo::project::{Commits, Project, ToCommit, folded};

#[derive(Default)]
pub(super) struct Choice {
    pub files: Vec<Chosen>,
    pub warnings: Vec<Notice>,
}

pub(super) struct Chosen {
    /// Its name in HEAD, with what is stored there.
    pub base: (ProjectPath, Option<State>),
    pub to_commit: ToCommit,
    pub former_names: Vec<ProjectPath>,
    pub lifted: BTreeSet<Guard>,
    pub other_work: Option<OtherWork>,
    /// The last of those who wrote it.
    pub author: Option<Author>,
}

pub(super) fn choose(
    project: &Project,
    history: &History,
    wanted: ownership::Paths<'_>,
    request: &PromoteRequest,
) -> Result<Choice> {
    let by = required_session(history, request.by.as_deref())?;
    let mut pending = ownership::uncommitted(project, history, wanted)?;
    ownership::note_moved_in(project, history, &mut pending.files)?;
    let mut unknown: BTreeSet<_> = request.hunks.iter().collect();
    let (ids, is_split) = (unknown.clone(), request.split || !request.hunks.is_empty());
    let is_theirs = |author: &Author| author.session.iter().any(|session| by.iter().all(|by| is_under(session, by)));
    let is_left = |hunk: &Hunk| hunk.author.is_mixed && !request.force && !ids.contains(&hunk.id);
    let is_chosen =
        |hunk: &Hunk| is_theirs(&hunk.author) && !is_left(hunk) && (ids.is_empty() || ids.contains(&hunk.id));
    let staged = project.staged(&Vec::from_iter(pending.files.iter().map(|file| &file.path)))?;
    let (commits, mut choice) = (project.commits()?, Choice { warnings: pending.warnings, ..Choice::default() });
    commits.learn_line_endings(pending.files.iter().filter_map(|file| Some((&file.base, file.now.as_ref()?))));
    let uncertain =
        pending.files.iter().filter(|file| file.hunks.iter().any(|it| is_left(it) && is_theirs(&it.author)));
    let uncertain = Vec::from_iter(uncertain.filter(|_| ids.is_empty()).map(|file| file.path.clone()));
    choice.warnings.extend((!uncertain.is_empty()).then_some(Notice::UncertainHunks(uncertain)));
    let is_respelled =
        |file: &OwnedFile| file.former_names().any(|it| folded(it.as_str()) == folded(file.path.as_str()));
    let has_new_spellings = pending.files.iter().any(is_respelled);
    let chosen = pending.files.iter().flat_map(|file| &file.hunks).filter(|hunk| ids.is_empty() && is_chosen(hunk));
    let asked = HashSet::<_>::from_iter(chosen.map(|hunk| hunk.author.work()));
    for (file, staged) in pending.files.iter().zip(staged) {
        // Other sessions may have left nothing of a session's work to see.
        let over = file.hunks.iter().filter(|hunk| hunk.session().is_some() && !is_theirs(&hunk.author));
        let beneath = HashSet::<_>::from_iter(over.flat_map(|hunk| &hunk.authors).map(Author::work));
        let is_covered = |it: &Author| {
            by.is_some() && ids.is_empty() && is_theirs(it) && !it.is_mixed && beneath.contains(&it.work())
        };
        let is_asked = &|author: &Author| asked.contains(&author.work()) || is_covered(author);
        let part = Wanted { is_taken: &is_chosen, is_asked };
        let is_torn = || !file.hunks.iter().all(is_chosen) && file.torn_by(part).is_some();
        if !file.has_part_in(part) && !is_torn() {
            continue;
        }
        let is_taken = |hunk: &Hunk| !is_split && !is_left(hunk) || is_chosen(hunk);
        let part = Wanted { is_taken: &is_taken, is_asked };
        let taken = || file.hunks.iter().filter(|hunk| is_taken(hunk));
        for hunk in taken() {
            unknown.remove(&hunk.id);
        }
        let is_foreign = |hunk: &Hunk, author: &Author| match ids.is_empty() {
            true => !is_theirs(author) || author.is_mixed,
            false => author.session != hunk.author.session,
        };
        let others: Vec<_> =
            taken().flat_map(|hunk| hunk.authors.iter().filter(move |it| is_foreign(hunk, it))).collect();
        let resting = Vec::from_iter(
            taken().filter(|hunk| is_chosen(hunk) && hunk.authors.iter().any(|author| is_foreign(hunk, author))),
        );
        let made = file.committed_with(project, history, part);
        let mut made = made.ok_or_else(|| HistoryError::HunksBelongTogether(file.path.clone()))?;
        let has_all_hunks = file.hunks.iter().all(is_taken);
        let has_other_endings = has_all_hunks && has_other_endings(project, &commits, file, &made)?;
        let is_whole = has_all_hunks && !(has_other_endings && is_split);
        if is_whole {
            made.content.clone_from(&file.now);
        }
        let torn = (!has_all_hunks || is_split && by.is_some()).then(|| file.torn_by(part)).flatten();
        let torn = torn.or_else(|| (!has_all_hunks).then(|| file.overlaid_by(part, &made)).flatten());
        let other_half = (!ids.is_empty()).then(|| file.other_half(is_taken)).flatten();
        let other_work = if !resting.is_empty() && (is_split || others.iter().any(|it| it.session.is_none())) {
            Some(OtherWork::Beneath(resting.iter().map(|hunk| hunk.id.clone()).collect()))
        } else if let Some((by, line)) = torn {
            Some(OtherWork::Torn { by: by.session.clone().filter(|_| !by.is_mixed), line })
        } else if let Some(hunk) = other_half {
            Some(OtherWork::Moved(hunk.id.clone()))
        } else if others.iter().any(|author| author.session.is_none() || author.is_mixed)
            || has_other_endings && is_whole
        {
            Some(OtherWork::Outside)
        } else if is_only_staged(&commits, file, staged) {
            Some(OtherWork::Staged)
        } else {
            let sessions: BTreeSet<_> = others.iter().filter_map(|author| author.session.clone()).collect();
            (!sessions.is_empty()).then(|| OtherWork::Sessions(sessions.into_iter().collect()))
        };
        if other_work.is_some() && request.force && !is_whole && taken().next().is_none() {
            continue;
        }
        let stored = file.committed.as_ref().map(|committed| committed.stored);
        let path = if stored.is_some() && (file.is_in_place() || made.path == file.base) {
            file.base.clone()
        } else if has_new_spellings {
            made.path
        } else {
            in_gits_directory(&commits, project, &made.path)
        };
        let part = made.content.as_ref().filter(|_| !is_whole);
        let as_stored = part.and_then(|it| as_stored(project, &commits, file, it));
        choice.files.push(Chosen {
            base: (if stored.is_some() { file.base.clone() } else { path.clone() }, stored),
            to_commit: ToCommit { as_stored, path, content: made.content, is_whole },
            former_names: file.former_names().filter(|_| file.committed.is_none()).collect(),
            lifted: taken().flat_map(|hunk| &hunk.authors).flat_map(|author| author.lifted.clone()).collect(),
            other_work,
            author: taken()
                .filter(|it| it.session().is_some())
                .map(|it| it.author.clone())
                .max_by_key(|it| it.turn.as_ref().map(|it| it.time)),
        });
    }
    if unknown.is_empty() {
        Ok(choice)
    } else {
        Err(HistoryError::UnknownHunks(unknown.into_iter().cloned().collect()).into())
    }
}

/// Whether someone has changed line endings in a way that git would commit. `made` has all the hunks, and HEAD's endings.
fn has_other_endings(project: &Project, commits: &Commits<'_>, file: &OwnedFile, made: &Made) -> Result<bool> {
    let stored = made.content.as_ref().and_then(|content| as_stored(project, commits, file, content));
    let Some((now, stored)) = file.now.as_ref().zip(stored) else { return Ok(false) };
    Ok(now.version != stored.version && !commits.cleans_to(&file.base, now, stored.state())?)
}

/// A new file, with its directories as HEAD spells them. Otherwise a clone on another disk would have both spellings.
fn in_gits_directory(commits: &Commits<'_>, project: &Project, path: &ProjectPath) -> ProjectPath {
    let respelled = |above: ProjectPath| {
        commits.other_spelling(project.head().commit, &above)?.join(&path.as_str()[above.as_str().len() + 1..])
    };
    path.ancestors().rev().filter(|_| project.names.folds_case).find_map(respelled).unwrap_or(path.clone())
}

/// Whether the index has lines for the file that neither HEAD nor the working file ever had.
fn is_only_staged(commits: &Commits<'_>, file: &OwnedFile, staged: Option<Version>) -> bool {
    let stored = file.committed.as_ref().map(|committed| committed.stored);
    let (Some(version), Some(mode)) = (staged, file.now.as_ref().map(|now| now.mode).or(stored.map(|it| it.mode)))
    else {
        return staged.is_some();
    };
    let is_known =
        stored.is_some_and(|it| it.version == version) || file.now.as_ref().is_some_and(|it| it.version == version);
    let content = || commits.checked_out(&file.path, State { version, mode: mode.in_git() });
    !is_known && !content().is_ok_and(|content| !file.has_never_held(commits, &content))
}

/// What git is to store of part of a file, unless that is for its filters to say. The lines that HEAD has stay as they are.
fn as_stored(project: &Project, commits: &Commits<'_>, file: &OwnedFile, content: &Content) -> Option<Content> {
    let committed = file.committed.as_ref().filter(|_| !project.has_filter(&file.base))?;
    let is_same_mode = commits.same_mode(content.mode, committed.stored.mode);
    Some(project.content(committed.as_stored(content), if is_same_mode { committed.stored.mode } else { content.mode }))
}
