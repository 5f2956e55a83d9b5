// The shop's deploy tool. `state/deploys.json` lists every deploy, oldest first, and the last one is live.
import fs from 'node:fs';

const FILE = new URL('state/deploys.json', import.meta.url);

export const codeOf = (sha) => new URL(`releases/${sha}.mjs`, import.meta.url);
export const deploys = () => JSON.parse(fs.readFileSync(FILE, 'utf8'));

/** `stack` is the releases that a rollback can walk back through, this one last. */
export function deploy(stack, author) {
  const sha = stack.at(-1);
  const summary = fs.readFileSync(codeOf(sha), 'utf8').split('\n')[0].replace('// ', '').trim();
  const all = [...(fs.existsSync(FILE) ? deploys() : []), { sha, service: 'checkout', at: new Date(), author, summary, stack }];
  const draft = new URL('state/deploys.draft', import.meta.url);
  fs.writeFileSync(draft, JSON.stringify(all));
  fs.renameSync(draft, FILE);
}

export const ship = (sha) => deploy([...(fs.existsSync(FILE) ? deploys().at(-1).stack : []), sha], 'ci');
