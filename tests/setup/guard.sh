#!/usr/bin/env bash
# The official Python MCP client and git server. They need different majors of the SDK, so each has its own environment.
set -euo pipefail
cd "$(dirname "$0")/../.."
install() {
  [[ -f ".tools/$1/$2" ]] && return
  python3 -m venv --clear ".tools/$1"
  ".tools/$1/bin/pip" install --quiet --no-compile --disable-pip-version-check "$2"
  touch ".tools/$1/$2"
}
install mcp-client mcp==2.4.1
install mcp-git mcp-server-git
