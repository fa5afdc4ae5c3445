//! GitHub Actions: a workflow that runs `check` on each pull request.

const WORKFLOW: &str = include_str!("workflow.yml");

pub(super) const FILE: &str = ".github/workflows/editgate.yml";
pub(super) const AFTERWARDS: &str = "Set the repository variable EDITGATE_GIT_URL to the git URL from which to install \
    editgate, add steps that install what your verifiers need, and commit the workflow.";

pub(super) fn remove(text: &str) -> String {
    if without_versions(text).eq(without_versions(WORKFLOW)) { String::new() } else { text.to_owned() }
}

/// Releases differ in the versions of actions, and Dependabot changes them too.
fn without_versions(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| line.split_once('@').filter(|_| line.contains("uses: ")).map_or(line, |(action, _)| action))
}

/// The workflow is the user's to adapt, so one that runs the check already is left as it is.
pub(super) fn add(text: &str) -> Result<String, String> {
    let is_outdated = text.lines().eq(WORKFLOW.replace("checkout@v7", "checkout@v5").lines());
    if text.trim().is_empty() || is_outdated {
        Ok(WORKFLOW.to_owned())
    } else if text.contains("editgate check") {
        Ok(text.to_owned())
    } else {
        Err("it holds another workflow, which does not run `editgate check`".into())
    }
}
