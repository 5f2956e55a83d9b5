#!/usr/bin/env bash
# From conda-forge, Gitea and Loki's `logcli`. From npm, GitHub's OpenAPI document: one file of a very large package.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ -x .tools/gitea/bin/gitea ] || micromamba create --yes --quiet --prefix "$PWD/.tools/gitea" --override-channels --channel conda-forge gitea=1.25
[ -x .tools/logcli/bin/logcli ] || micromamba create --yes --quiet --prefix "$PWD/.tools/logcli" --override-channels --channel conda-forge loki-logcli=3.5
if [ ! -f .tools/github-openapi-24.json ]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  (cd "$scratch" && npm pack --silent @octokit/openapi@24.0.0 >/dev/null && tar -xzf ./*.tgz package/generated/api.github.com.json)
  mv "$scratch/package/generated/api.github.com.json" .tools/github-openapi-24.json
fi
