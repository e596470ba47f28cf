name: agents

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  drift:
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
      - name: Write the job summary
        # Drift is left for the next step to fail on.
        run: agent-box check --format markdown >>"$GITHUB_STEP_SUMMARY" || true
      - name: Check for drift
        run: agent-box check --format github
