- id: editgate
  name: editgate check
  description: Refuses truncated files, placeholders, broken syntax and changes that fail the project's verifiers.
  entry: editgate check
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
