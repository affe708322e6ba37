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

  scenarios:
    name: make scenarios
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - run: make scenarios
