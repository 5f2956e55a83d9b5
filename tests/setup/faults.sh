#!/usr/bin/env bash
# Builds the library that makes a gate's disk and clock fail.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p .tools
[[ .tools/faults.so -nt tests/fixtures/faults.c ]] || cc -shared -fPIC -O1 -Wall -o .tools/faults.so tests/fixtures/faults.c -ldl
