#!/usr/bin/env bash
# The official Python MCP client, and the official git server.
set -euo pipefail
cd "$(dirname "$0")/../.."
packages='mcp==2.4.1 mcp-server-git==2026.10.19'
[[ "$(cat .tools/mcp/installed 2>/dev/null)" == "$packages" ]] && exit
python3 -m venv --clear .tools/mcp
# shellcheck disable=SC2086 # one word for each package
.tools/mcp/bin/pip install --quiet --no-compile --disable-pip-version-check $packages
echo "$packages" >.tools/mcp/installed
