//! A session's work in a commit, or in the tree that one would have, and what the verifiers make of it.

use std::collections::BTreeSet;

use gix::ObjectId;

use super::stage::{self, Blame, Examined, GitTree, Scope, Stage};
use crate::base::{ProjectPath, Result, Revision, SessionId, State, is_under, root_of};
use crate::content::change::Change;
use crate::repo::history::History;
use crate::repo::ownership::{self, Hunk};
use crate::repo::project::Project;

/// What a tree of git's has that a commit before it has not.
pub(crate) struct Range {
    /// A tree, or a commit.
    pub tip: ObjectId,
    /// From each file without the session's lines, to what the tip has.
    work: Vec<Change>,
    /// The files that have work which is not the session's.
    pub foreign: Vec<ProjectPath>,
    /// The other sessions whose work that is.
    pub others: BTreeSet<String>,
    /// The parents of each merge on the way. What a merge has made of them is nobody's lines, and still its maker's work.
    merges: Vec<Vec<ObjectId>>,
}

impl Range {
    /// `made_at` is the newest revision when the tip was made. The files `unseen` are the session's whatever the history says.
    pub fn of(
        project: &Project,
        history: &History,
        session: &SessionId,
        (base, tip): (Option<ObjectId>, ObjectId),
        made_at: Option<Revision>,
        unseen: &[ProjectPath],
    ) -> Result<Range> {
        let (commits, paths) = (project.commits()?, project.differing(base, tip)?);
        let load = |path: &ProjectPath| {
            let Some(stored) = commits.state(Some(tip), path)? else { return Ok(None) };
            let is_it = |state: State| commits.is_verbatim(Some(state), Some(stored));
            let working = project.load(path).ok().flatten().filter(|file| is_it(file.state()));
            working.map_or_else(|| commits.checked_out(path, stored), Ok).map(Some)
        };
        // An uncertain change that the session commits has to pass like its own.
        let is_own = |hunk: &Hunk| hunk.session().is_some_and(|id| is_under(id, session.as_str()));
        let (mut work, mut foreign) = (Vec::new(), BTreeSet::from_iter(paths.iter().cloned()));
        let (unseen, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| unseen.contains(path));
        for path in unseen {
            let before = commits.state(base, &path)?.map(|stored| commits.checked_out(&path, stored)).transpose()?;
            foreign.remove(&path);
            work.push(Change::new(path.clone(), before, load(&path)?));
        }
        let mut others = BTreeSet::new();
        let (head, boundary) = (history.head()?, history.boundary()?);
        let newest =
            made_at.filter(|it| history.record(*it).is_ok() && boundary.is_none_or(|cut| history.reaches(*it, cut)));
        for file in ownership::since(project, history, (base, newest.unwrap_or(head)), &paths, &load)? {
            others.extend(
                file.hunks.iter().filter(|it| !is_own(it)).filter_map(Hunk::session).map(|id| root_of(id).to_owned()),
            );
            if file.hunks.iter().all(is_own) {
                foreign.retain(|path| file.names().all(|name| name != path));
            }
            if file.hunks.iter().any(is_own) {
                work.extend(file.changes_by(project, history, is_own));
            }
        }
        Ok(Range { tip, work, foreign: Vec::from_iter(foreign), others, merges: Vec::new() })
    }

    pub fn with_merges(self, merges: Vec<Vec<ObjectId>>) -> Range {
        Range { merges, ..self }
    }

    pub fn is_owed_anything(&self, project: &Project) -> bool {
        project.config.verify.iter().any(|verifier| !self.merges.is_empty() || stage::applies(verifier, &self.work))
    }

    /// One result for each verifier that covers the work.
    pub fn examine(&self, project: &Project, stage: &mut Stage<'_>) -> Result<Vec<Examined>> {
        let mut merged = Vec::new();
        for parents in &self.merges {
            let sides = parents.iter().map(|parent| Ok((*parent, project.differing(Some(*parent), self.tip)?)));
            merged.push(sides.collect::<Result<Vec<_>>>()?);
        }
        let paths = Vec::from_iter(self.work.iter().map(|change| change.path.clone()));
        let mut trial = stage.trial(&[], Scope::Paths(&paths))?;
        trial.narrow_to(GitTree::Tree(self.tip))?;
        let mut all = Vec::new();
        for verifier in &project.config.verify {
            let is_new = |examined: &Option<Examined>| examined.as_ref().and_then(Examined::blame) == Some(Blame::Work);
            let mut examined = trial.examine(verifier, &self.work)?;
            for sides in merged.iter().take_while(|_| !is_new(&examined)).collect::<Vec<_>>() {
                // A failure that one of the sides had already is not the merge's.
                let mut of_merge = None;
                for (parent, paths) in sides {
                    of_merge = trial.examine_against(verifier, *parent, paths)?;
                    if !is_new(&of_merge) {
                        break;
                    }
                }
                examined = if is_new(&of_merge) { of_merge } else { examined.or(of_merge) };
            }
            all.extend(examined);
        }
        Ok(all)
    }
}
