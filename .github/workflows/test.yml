name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow user namespaces
        # The tests' own bubblewrap isn't at the path that Ubuntu's AppArmor profile names.
        if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update && sudo apt-get install --yes bubblewrap
      - name: The README's first try, and doctor
        run: |
          scripts/run review --base HEAD~1
          scripts/run doctor
          scripts/run hub stop
      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        # The editors' tests need Chromium from apt.
        if: runner.os == 'macOS'
        run: scripts/test -n 2 --ignore tests/vscode
      - name: The oldest agents
        if: runner.os == 'Linux' && github.event_name == 'schedule'
        run: scripts/test -m soak tests/agents/shared/test_versions.py
