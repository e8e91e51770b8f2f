name: Advisories

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo install --locked cargo-audit
      # docs/security.md says why this one is accepted.
      - run: cargo audit --ignore RUSTSEC-2023-0071
