// The gates that these tests start from.
import fs from 'node:fs';
import { type Client, type Json, Site, fixture, until } from '../harness';
import { postMcp, rawCall } from '../harness/mcp';

export const LAB = '/mcp/servers/lab';

export const lab = (keys: object = {}) => ({
  command: [process.execPath, fixture('lab.mjs')],
  unlisted: 'allow',
  tools: { scale: 'ask', drop_all: 'deny' },
  ...keys,
});

/** A tool's definition as `fixtures/lab.mjs` takes it. */
export const definition = (name: string, description = 'One more tool.', inputSchema: object = { type: 'object' }) =>
  JSON.stringify({ name, description, inputSchema });

export function listMore(site: Site, ...definitions: string[]) {
  fs.renameSync(site.write('more-tools.part', JSON.stringify(definitions)), site.path('more-tools.json'));
}

/** One call with no SDK in between. `gate` is the gate's own answer, where it gave one. */
export async function call(caller: Client, name: string, args: object | string = {}, endpoint = LAB) {
  const { json, text: raw } = await postMcp(caller, endpoint, rawCall(name, typeof args === 'string' ? args : JSON.stringify(args)));
  const text: string | undefined = json.result?.content?.map((block: Json) => block.text).join('\n');
  return { ...json.result, error: json.error, raw, text, gate: json.result?._meta?.countersign };
}

export const list = (caller: Client, endpoint = LAB) => postMcp(caller, endpoint, { id: 1, method: 'tools/list' });
export const names = async (caller: Client, endpoint = LAB): Promise<string[]> =>
  (await list(caller, endpoint)).json.result?.tools.map((tool: Json) => tool.name) ?? [];

interface LabOptions {
  server?: object;
  config?: object;
  env?: Record<string, string>;
  more?: string[];
}

export const labConfig = ({ server, config }: LabOptions = {}) => ({ wait: '50ms', playbooks: [], servers: { lab: lab(server) }, ...config });

export async function labGate(options: LabOptions = {}) {
  const site = new Site(labConfig(options), options.env);
  listMore(site, ...(options.more ?? []));
  return site.startWithPeople();
}

export const toolOf = async (person: Client, name: string): Promise<Json> =>
  (await person.get('/servers')).servers[0].tools.find((tool: Json) => tool.name === name);

export const stands = (person: Client, name: string, standing: string): Promise<Json> =>
  until(`${name} to be ${standing}`, async () => {
    const tool = await toolOf(person, name);
    return tool?.standing === standing && tool;
  });

/** Runs the verifier on every case, and gives what it said of those that fail. */
export async function flaws(site: Site, person: Client) {
  const key = site.write('key.pub', await site.must('key'));
  const found = [];
  for (const { id } of await person.cases()) {
    const run = await site.cli(['verify', site.write('receipt.json', (await person.send('GET', `/cases/${id}/receipt`)).text), '--key', key]);
    if (run.status !== 0 || !/replayed +yes/.test(run.stdout)) found.push(run.stdout + run.stderr);
  }
  return found;
}
