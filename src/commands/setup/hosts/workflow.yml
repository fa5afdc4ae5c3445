name: editgate

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          # The check starts at the merge base, which a shallow clone lacks.
          fetch-depth: 0
          persist-credentials: false
      - name: Install editgate
        env:
          EDITGATE_GIT_URL: ${{ vars.EDITGATE_GIT_URL }}
        run: cargo install --locked --git "${EDITGATE_GIT_URL:?set this repository variable to the git URL of editgate}" editgate
      # Install here what the verifiers in .editgate.toml need.
      - name: Check the pull request
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: editgate check --range "$BASE..$HEAD" --format github
