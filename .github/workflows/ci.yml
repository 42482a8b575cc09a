name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # All are on PATH, and the last is the default. scripts/test-newest uses the first.
          python-version: |
            3.15
            3.11
      - name: Install LaTeX, without which its tests are skipped
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --no-install-recommends texlive-latex-recommended poppler-utils
      - run: .ci/run
