//! The isolated worktree in which verifiers run.
