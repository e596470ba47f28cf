name: agents

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    env:
      # Set both under Settings > Secrets and variables > Actions > Variables.
      SOURCE_URL: ${{ vars.AGENT_BOX_GIT_URL }}
      SOURCE_COMMIT: ${{ vars.AGENT_BOX_COMMIT }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/agent-box
          key: agent-box-${{ runner.os }}-${{ runner.arch }}-${{ env.SOURCE_COMMIT }}
      - name: Install agent-box
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup update stable
          cargo install --locked --git "${SOURCE_URL:?}" --rev "${SOURCE_COMMIT:?}" agent-box
      - name: Validate the manifest
        run: agent-box validate --locked
      - name: Show what a new machine would get
        run: agent-box plan --locked --home "$RUNNER_TEMP/new-machine"
      - name: Check the committed profile
        if: hashFiles('home/profiles/portable/agent-box.receipt') != ''
        run: agent-box check --home home --profile portable --format github
