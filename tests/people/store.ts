import { execFileSync } from 'node:child_process';
import type { Site } from '../harness';
import { sql } from '../harness/postgres.mjs';

/** Changes the store behind the gate's back, as a crash or an intruder would leave it. */
export function tamper(site: Site, statement: string) {
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=10).executescript(sys.argv[2])';
  if (site.database) sql(site.database, statement);
  else execFileSync('python3', ['-c', script, site.path('data/countersign.db'), statement]);
}
