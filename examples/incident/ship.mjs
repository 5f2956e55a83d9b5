// Releases a version of checkout: `node ship.mjs v2`.
import fs from 'node:fs';
import { codeOf, ship } from './releases.mjs';

const sha = process.argv[2];
if (!fs.existsSync(codeOf(sha))) {
  console.error('Name a file in releases/, as in: node ship.mjs v2');
  process.exit(1);
}
if (!fs.existsSync(new URL('state', import.meta.url))) {
  console.error('Start the shop first, with ./run');
  process.exit(1);
}
ship(sha);
console.log(`checkout ${sha} is live`);
