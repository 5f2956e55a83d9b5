#!/usr/bin/env bash
# Serves the two outside reports of an Airlock router to a gate, and checks what the gate makes of them.
set -euo pipefail
AIRLOCK_REPORTS="$1/data/airlock" exec npx vitest run --config tests/rescue/reports.config.ts
