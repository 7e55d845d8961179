# Builds clpad on Windows, and opens a preset or the given target.

$manifest = Join-Path (Split-Path $PSScriptRoot) 'Cargo.toml'

if (-not (Get-Command cargo -ErrorAction SilentlyContinue)) {
    [Console]::Error.WriteLine('clpad needs Rust 1.95 or later: run `winget install Rustlang.Rustup`, and then this in a new terminal.')
    exit 1
}

[Console]::Error.WriteLine('Building clpad; the first time takes some minutes')
cargo build --release --locked --manifest-path $manifest
if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }

$words = @(if ($args.Count -gt 0) { $args } else { 'preset:blur' })
cargo run --quiet --release --locked --manifest-path $manifest '--' @words
exit $LASTEXITCODE
