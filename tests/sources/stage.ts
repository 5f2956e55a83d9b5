// What the mocks of all vendors share, and a gate with one incident in `checkout`.
import type { ServerResponse } from 'node:http';
import { type Json, type Received, Site, httpTarget } from '../harness';
import { Incident } from '../incident/stage';

export interface Asked extends Received {
  path: string;
  query: URLSearchParams;
  json: Json;
  at: number;
}

/** A text body is sent as it is. */
export type Answer = [status: number, body?: unknown, headers?: Record<string, string>];

function write(response: ServerResponse, [status, body, headers]: Answer) {
  response.writeHead(status, headers).end(typeof body === 'string' || body === undefined ? body : JSON.stringify(body));
}

export async function mock(answer: (asked: Asked) => Answer | Promise<Answer>) {
  const asked: Asked[] = [];
  /** Each is given once, in place of the mock's own answer. */
  const instead: Answer[] = [];
  const faults = { loseNextWrite: false };
  const { url } = await httpTarget(async (received, response) => {
    const { pathname: path, searchParams: query } = new URL(received.url, 'http://localhost');
    const json = received.headers['content-type']?.includes('json') ? JSON.parse(received.body) : undefined;
    const one = { ...received, path, query, json, at: Date.now() };
    asked.push(one);
    const reply = instead.shift() ?? (await answer(one));
    if (!faults.loseNextWrite || one.method === 'GET') return write(response, reply);
    faults.loseNextWrite = false;
    response.destroy();
  });
  return { url, asked, instead, faults, writes: () => asked.filter(({ method }) => method !== 'GET') };
}

export async function incidentOn(config: object, env: Record<string, string> = {}) {
  const parts = await new Site({ playbooks: ['incident'], ...config }, env).startWithPeople();
  return { ...parts, incident: new Incident(parts.agent, parts.operator, await parts.operator.open('incident', { service: 'checkout' })) };
}

export async function doctor(site: Site) {
  const { status, stdout, stderr } = await site.cli(['doctor', '--json']);
  if (!stdout) throw new Error(stderr);
  const report = JSON.parse(stdout);
  /** One system's findings, each as `level: message hint`. */
  const of = (system: string): string[] =>
    report.findings.filter((one: Json) => one.system === system).map(({ level, message, hint }: Json) => `${level}: ${message} ${hint ?? ''}`.trim());
  return { status, stdout, report, of };
}

export const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, '');
