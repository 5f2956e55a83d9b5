#!/usr/bin/env bash
# actionlint, the shellcheck that it runs on a workflow's steps, and cargo-deny, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ -x .tools/packaging/bin/cargo-deny ] ||
  micromamba create --yes --quiet --prefix "$PWD/.tools/packaging" --override-channels --channel conda-forge actionlint shellcheck cargo-deny
