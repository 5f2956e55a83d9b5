#!/usr/bin/env bash
# The real ntfy server, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ -x .tools/ntfy/bin/ntfy ] || micromamba create --yes --quiet --prefix "$PWD/.tools/ntfy" --override-channels --channel conda-forge ntfy=2.21
