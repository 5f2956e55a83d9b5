// A gate beside a made-up laptop: a scratch home, and stand-ins for the coding clients that only record their calls.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { type Json, Site, httpTarget, until } from '../harness';

export const ID = '3f0c1f7e-6a52-4c0e-9d0a-5b1f4a7c2e11';
export const reason = 'The active route cannot continue.';
export const ROUTES = {
  'claude-opus-5': { provider: 'anthropic', name: 'opus', context_window: 200_000 },
  'claude-opus-5[1m]': { provider: 'anthropic', name: 'opus[1m]', context_window: 1_000_000 },
  'claude-sonnet-5': { provider: 'anthropic', name: 'sonnet', context_window: 200_000 },
  'claude-fable-5-1': { provider: 'anthropic', name: 'fable', context_window: 1_000_000, metered: true },
  'gpt-5.6-sol': { provider: 'openai', name: 'sol', context_window: 400_000 },
};

const STAND_IN = `#!${process.execPath}
const fs = require('node:fs'), [, file, ...args] = process.argv, program = file.split('/').pop();
fs.appendFileSync(process.env.HOME + '/calls.jsonl', JSON.stringify({ program, args, cwd: process.cwd(), env: process.env }) + '\\n');
if (program === 'airlock' && args.join() === 'handoff') console.log('Chains:\\n  opus -> sonnet -> sol -> grok  [custom]\\n  sol -> opus  [default]');
`;

/** Its PATH holds the stand-ins and a few named tools, so no real client can be reached. */
export function laptop(config: object = {}, env: Record<string, string> = {}) {
  const site = new Site(config, { TZ: 'UTC', ...env });
  for (const name of ['claude', 'codex', 'airlock']) fs.chmodSync(site.write(`bin/${name}`, STAND_IN), 0o755);
  for (const name of ['sh', 'cat', 'git', 'tmux']) {
    fs.symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), site.path(`bin/${name}`));
  }
  Object.assign(site.env, { PATH: site.path('bin'), TMUX_TMPDIR: site.dir });
  const project = path.dirname(site.write('app/README', ''));
  const calls = (): Json[] => (fs.existsSync(site.path('calls.jsonl')) ? site.read('calls.jsonl').split('\n').filter(Boolean).map((line) => JSON.parse(line)) : []);
  return { site, project, calls };
}

export async function rescueGate(rescue: object = {}, { env = {}, config = {} }: { env?: Record<string, string>; config?: object } = {}) {
  const machine = laptop({ rescue: { routes: ROUTES, airlock: { every: '100ms' }, ...rescue }, ...config }, env);
  const { site, project } = machine;
  const reporterToken = await site.token('laptop', '--role', 'reporter');
  const { gate, operator, agent } = await site.startWithPeople();
  const as = (token = '') => ({ COUNTERSIGN_URL: gate.url, COUNTERSIGN_TOKEN: token });
  const reporter = gate.as(reporterToken);
  const sessions = async (): Promise<Json[]> => (await operator.get('/sessions')).sessions;
  const session = (id = ID, test: (session: Json) => unknown = () => true) =>
    until(`the session ${id}, ${test}`, async () => (await sessions()).find((one) => one.id === id && test(one)));

  /** Runs the real hook. It waits only a second for the gate, so this waits until the event is there. */
  async function hook(name: string, fields: Json = {}, more: Record<string, string> = {}, id = fields.session_id ?? ID) {
    const count = async () => {
      const known = (await sessions()).find((one) => one.id === id);
      return known ? (await operator.get(`/cases/${known.case}/session`)).events.filter((event: Json) => event.kind === name).length : 0;
    };
    const before = await count();
    const input = JSON.stringify({ hook_event_name: name, session_id: ID, cwd: project, transcript_path: site.path('none.jsonl'), ...fields });
    expect(await site.cli(['hook'], { input, env: { ...as(reporterToken), ...more } })).toEqual({ status: 0, stdout: '', stderr: '' });
    await until(`the event ${name}`, async () => (await count()) > before);
    return session(id);
  }

  /** A Claude Code session on Opus that has met a limit. */
  async function limited(limit = 'Opus', fields: Json = {}) {
    await hook('SessionStart', { source: 'startup', model: 'claude-opus-5', ...fields });
    return (await hook('StopFailure', { error: 'rate_limit', last_assistant_message: `You've hit your ${limit} limit`, ...fields })).case as string;
  }

  const prepare = (id: string, target: string, more = {}) => agent.call(id, 'prepare_handoff', { target, reason, ...more });
  const execute = ({ case: id, id: proposal, digest }: Json) => agent.call(id, 'execute_handoff', { proposal, digest });
  async function handOff(id: string, target: string, more = {}) {
    const answer = await prepare(id, target, more);
    expect(answer.status, answer.message).toBe('pending');
    return execute(await operator.approve(answer.proposal));
  }
  const resume = (...args: string[]) => site.cli(['resume', ...args], { env: as(operator.token) });
  return { ...machine, gate, operator, agent, reporter, as, sessions, session, hook, limited, prepare, execute, handOff, resume };
}

export const OPUS = 'claude-opus-5[1m]';
export const SOL = 'gpt-5.6-sol';

/** Serves what Airlock's router is documented to serve. `newer` adds the fields and the switch of later routers. */
export async function mockRouter({ newer = false, id = '00000000000000a1', root = OPUS, workdir = '' } = {}) {
  const routes = [
    { model: OPUS, provider: 'anthropic', category: 'included', context_window: 1_000_000, effort_ceiling: null, metered: false },
    { model: SOL, provider: 'openai', category: 'included', context_window: 400_000, effort_ceiling: null, metered: false },
    { model: 'vendor/new-model', provider: 'openrouter', category: 'metered', context_window: null, effort_ceiling: null, metered: true },
  ];
  const provider = routes.find((route) => route.model === root)?.provider;
  const state: Json = {
    instance_id: id, profile: `hybrid-${provider}-root`, root_model: root, root_provider: provider,
    rate_limit_cooldowns: [], rate_limit_provider_cooldowns: [], events: [], summary: [],
    ...(newer && { started_at: '2020-01-01T00:00:00Z', workdir, pinned_model: null, routes, cooldowns: [], chains: {}, context: null }),
  };
  const control = { up: true, refusal: '' };
  const server = await httpTarget((request, response) => {
    const send = (status: number, body: unknown) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (!control.up) return response.destroy();
    if (request.url === '/healthz') return send(200, { ok: true, instance_id: id });
    if (request.url === '/diagnostics') return send(200, state);
    if (request.url === '/v1/models') return send(200, { data: routes.map(({ model }) => ({ id: model, display_name: model })), has_more: false });
    if (request.url !== '/control/pin' || !newer) return send(404, { error: 'not_found' });
    if (request.headers['x-airlock-control-token'] !== 'control-secret') return send(403, { error: 'forbidden' });
    if (control.refusal) return send(409, { error: control.refusal });
    state.pinned_model = JSON.parse(request.body).model;
    return send(200, { ok: true, action: 'pin', changed: true, pinned_model: state.pinned_model });
  });
  const log = (...events: object[]) => {
    const timestamp = new Date().toISOString().replace(/\.\d+/, '');
    state.events = [...state.events, ...events.map((event) => ({ timestamp, ...event }))].slice(-256);
  };
  const register = (site: Site, more = {}) =>
    site.write(`.local/state/airlock/sessions/${id}.json`, JSON.stringify({ schema_version: 2, instance_id: id, url: server.url, owner_pid: process.pid, control_token: 'control-secret', ...more }));
  /** Resolves once the gate has begun a read after finishing with one that began after now. */
  const read = async () => {
    const reads = () => server.received.filter((request) => request.url === '/diagnostics').length;
    const before = reads();
    await until('two more reads', () => reads() >= before + 2);
  };
  return { ...server, session: `airlock-${id}`, state, control, log, register, read };
}

export const completed = (model: string, provider: string, usage: object = { input_tokens: 1000 }) => ({ provider, model, status: 200, outcome: 'completed', duration_ms: 900, usage });
export const exhausted = (model = OPUS) => ({ kind: 'rate_limit_chain_exhausted', model, last_model: model, models_considered: 1, retry_after: 120 });
