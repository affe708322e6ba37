---
name: Test

"on":
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: 0 3 * * 0
  workflow_dispatch:

permissions:
  contents: read

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-oldest, test-newest, package]
    steps:
      - uses: actions/checkout@v4
      - run: make ${{ matrix.target }}

  # All of them in turn would take longer than a job may.
  parts:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "names=$(python3 -m tools.all_tests --list)" >> "$GITHUB_OUTPUT"

  part:
    name: ${{ matrix.part }}
    needs: parts
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.parts.outputs.names) }}
    steps:
      - uses: actions/checkout@v4
      - run: make test-all PARTS=${{ matrix.part }}
      - if: failure()
        run: cat .test-results/*.log
