//! GitHub Actions: a workflow that runs `check` on each pull request.

const WORKFLOW: &str = include_str!("workflow.yml");

pub(super) const FILE: &str = ".github/workflows/editgate.yml";
pub(super) const AFTERWARDS: &str = "Set the repository variable EDITGATE_GIT_URL to the git URL from which to install \
    editgate, add steps that install what your verifiers need, and commit the workflow.";

pub(super) fn remove(text: &str) -> String {
    if text.lines().eq(WORKFLOW.lines()) { String::new() } else { text.to_owned() }
}

/// The workflow is the user's to adapt, so one that runs the check already is left as it is.
pub(super) fn add(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Ok(WORKFLOW.to_owned())
    } else if text.contains("editgate check") {
        Ok(text.to_owned())
    } else {
        Err("it holds another workflow, which does not run `editgate check`".into())
    }
}
