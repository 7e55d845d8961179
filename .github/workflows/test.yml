name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The tests expect Debian 12's drivers, and some make namespaces of their own.
    container:
      image: rust:1.95-bookworm
      options: --privileged
    strategy:
      fail-fast: false
      matrix:
        script: [test, test-windows]
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      - run: scripts/${{ matrix.script }}

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy
      - run: rustup default 1.95
      - name: Install Intel's runtime for the CPU
        run: |
          python -m venv "$env:RUNNER_TEMP\intel"
          & "$env:RUNNER_TEMP\intel\Scripts\pip" install intel-opencl-rt intel-cmplr-lib-rt
          $folder = "$env:RUNNER_TEMP\intel\Library\bin"
          reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v "$folder\intelocl64.dll" /t REG_DWORD /d 0 /f
          Add-Content $env:GITHUB_PATH $folder
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --lib --test portable '--' --skip gui::tests

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy
      - run: rustup default 1.95
      - name: Install PoCL, since Apple's OpenCL has no device in a virtual machine
        run: |
          brew install pocl
          echo "OCL_ICD_VENDORS=$(brew --prefix)/etc/OpenCL/vendors" >> "$GITHUB_ENV"
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --lib --test portable -- --skip gui::tests
