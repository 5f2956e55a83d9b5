#!/usr/bin/env bash
# RecallOps' published cases, through the product's own eligibility and ranking.
set -euo pipefail
cargo build --locked --quiet --workspace --example governed
target/debug/examples/governed "$1/data/recallops"
