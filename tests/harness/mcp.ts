// Connects the official TypeScript clients of both protocol eras. Each is closed when its test ends.
import * as modern from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import type { Client, Json } from './client';
import { until } from './wait';

/** `legacy` is 2025-11-25 through `@modelcontextprotocol/sdk`; `modern` is 2026-07-28 through `@modelcontextprotocol/client`. */
export const eras = ['legacy', 'modern'] as const;
export type Era = (typeof eras)[number];

export interface CallOptions {
  signal?: AbortSignal;
  timeout?: number;
  onprogress?: (progress: Json) => void;
}

export class Mcp {
  /** How many times the server has said that the list of tools changed. */
  listChanges = 0;
  /** The SDK's own client. */
  client: Json;

  constructor(readonly era: Era) {}

  list = async (): Promise<Json[]> => (await this.client.listTools()).tools;
  names = async (): Promise<string[]> => (await this.list()).map((tool) => tool.name);

  /** The whole MCP result. */
  call(name: string, args: object = {}, options: CallOptions = {}): Promise<Json> {
    const params = { name, arguments: args };
    return this.era === 'legacy' ? this.client.callTool(params, undefined, options) : this.client.callTool(params, options);
  }

  /** The gate's answer, from `/mcp` or `/mcp/cases/ID`. */
  answer = async (name: string, args: object = {}, options: CallOptions = {}): Promise<Json> =>
    (await this.call(name, args, options)).structuredContent;
}

/** Connects to an endpoint such as `/mcp/cases/ID` with the caller's token, and returns once changes would be heard. */
export async function connectMcp(caller: Client, endpoint: string, era: Era = 'legacy') {
  const [mcp, url, info] = [new Mcp(era), new URL(caller.url + endpoint), { name: 'tests', version: '1' }];
  const requestInit = { headers: { authorization: `Bearer ${caller.token}` } };
  const changed = () => void (mcp.listChanges += 1);
  onTestFinished(() => mcp.client.close());
  if (era === 'modern') {
    const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: changed } };
    mcp.client = new modern.Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } }, listChanged });
    await mcp.client.connect(new modern.StreamableHTTPClientTransport(url, { requestInit }));
    return mcp;
  }
  // This client opens its standing stream in the background.
  let listening = false;
  const watched = async (to: string | URL, init?: RequestInit) => {
    const response = await fetch(to, init);
    listening ||= init?.method === 'GET';
    return response;
  };
  mcp.client = new LegacyClient(info);
  mcp.client.setNotificationHandler(ToolListChangedNotificationSchema, changed);
  await mcp.client.connect(new StreamableHTTPClientTransport(url, { requestInit, fetch: watched }));
  await until('the standing stream', () => listening);
  return mcp;
}

/** Posts one message byte for byte, and gives the reply's bytes. */
export async function postMcp(caller: Client, endpoint: string, body: string | object, headers: Record<string, string> = {}) {
  const response = await fetch(caller.url + endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json', authorization: `Bearer ${caller.token}`, ...headers },
    body: typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', ...body }),
  });
  const text = await response.text();
  return { status: response.status, headers: response.headers, text, json: (text.startsWith('{') ? JSON.parse(text) : undefined) as Json };
}

/** The text of a legacy `tools/call`, for arguments that `JSON.stringify` would not write. */
export const rawCall = (name: string, args = '{}', more = '') =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":${JSON.stringify(name)},"arguments":${args}${more}}}`;
