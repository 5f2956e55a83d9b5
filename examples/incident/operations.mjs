// The commands that the gate runs. Each reads `{args, pin}` on stdin and prints JSON; exit 1 tells the gate it failed.
import fs from 'node:fs';
import { json } from 'node:stream/consumers';
import { codeOf, deploy, deploys } from './releases.mjs';

const { args, pin } = await json(process.stdin);
const all = deploys();
const live = all.at(-1);
const described = ({ sha, service, at, author, summary }) => ({ sha, service, at, author, summary });

function fail(message) {
  console.error(message);
  process.exit(1);
}

function find(sha) {
  return all.findLast((one) => one.sha.startsWith(sha)) ?? fail(`there is no deploy ${sha}; the live one is ${live.sha}`);
}

const operations = {
  logs() {
    const lines = fs.readFileSync('state/shop.log', 'utf8').split('\n').slice(-5000, -1).map((line) => JSON.parse(line));
    const query = args.query.toLowerCase();
    const matches = (line) => ['all', line.service].includes(args.service) && `${line.level} ${line.message}`.toLowerCase().includes(query);
    return { lines: lines.filter(matches).reverse().slice(0, args.limit) };
  },
  list() {
    const recent = all.filter((one) => Date.now() - Date.parse(one.at) <= args.within_minutes * 60_000);
    return { deploys: recent.map(described).reverse() };
  },
  get() {
    const one = find(args.sha);
    return { ...described(one), changes: fs.readFileSync(codeOf(one.sha), 'utf8') };
  },
  current() {
    if (args.service !== live.service) fail(`only ${live.service} has releases`);
    const previous = live.stack.at(-2);
    // The count of deploys is the pin, so any deploy after the proposal voids its approval.
    return { ...described(live), previous: previous && described(find(previous)), pin: all.length };
  },
  rollback() {
    if (pin.target !== all.length) fail('there has been another deploy since this was approved');
    deploy(live.stack.slice(0, -1), 'countersign');
    return { live: args.to };
  },
};

console.log(JSON.stringify(operations[process.argv[2]]()));
