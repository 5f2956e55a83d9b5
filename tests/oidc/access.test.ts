import { auth } from '@modelcontextprotocol/sdk/client/auth.js';
import { expect, test } from 'vitest';
import type { Json } from '../harness';
import { connectMcp, postMcp } from '../harness/mcp';
import { Visitor, oidcGate } from './provider';

const PING = { id: 1, method: 'ping' };

/** Gets a token as the official MCP client does, knowing only the endpoint's address. */
async function tokenFor(serverUrl: string, subject: string): Promise<string> {
  const kept: Json = {};
  const client = {
    redirectUrl: 'http://127.0.0.1/back',
    clientMetadata: { redirect_uris: ['http://127.0.0.1/back'] },
    clientInformation: () => ({ client_id: 'editor' }),
    tokens: () => undefined,
    saveTokens: (tokens: Json) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier: string) => void (kept.verifier = verifier),
    redirectToAuthorization: async (url: URL) => void (kept.back = new URL(await new Visitor().authorise(url.href, subject))),
  };
  await auth(client, { serverUrl });
  await auth(client, { serverUrl, authorizationCode: kept.back.searchParams.get('code') });
  return kept.tokens.access_token;
}

test.each(['jwt', 'opaque'])("the official client finds the provider, and its %s token acts as the person's agent on MCP alone", async (format) => {
  const { gate, operator, id, idp, signIn } = await oidcGate();
  idp.format = format;
  const caller = gate.as(await tokenFor(`${gate.url}/mcp`, 'u-1'));
  expect(await postMcp(caller, '/mcp', PING)).toMatchObject({ status: 403, json: { hint: expect.stringContaining('Sign in once') } });
  await signIn('u-1');
  const mcp = await connectMcp(caller, `/mcp/cases/${id}`);
  expect(await mcp.names()).not.toContain('close');
  const answer = mcp.answer('ship', { count: 2 });
  const card = await operator.nextPending();
  expect(card).toMatchObject({ caller: 'alice@example.com+mcp', sponsor: 'alice@example.com' });
  expect((await caller.tryApprove(card)).status).toBe(401);
  await operator.approve(card);
  expect((await answer).status).toBe('done');
  await operator.post('/freeze', { agent: card.caller });
  expect((await mcp.answer('count')).code).toBe('FROZEN');
});

test.each(['jwt', 'opaque'])('the %s token for one endpoint is refused at another, which points to its metadata', async (format) => {
  const { gate, id, idp, signIn } = await oidcGate();
  idp.format = format;
  await signIn('u-1');
  const caller = gate.as(await tokenFor(`${gate.url}/mcp/cases/${id}`, 'u-1'));
  expect((await postMcp(caller, `/mcp/cases/${id}`, PING)).status).toBe(200);
  const refused = await postMcp(caller, '/mcp', PING);
  expect([refused.status, refused.json.message]).toEqual([401, expect.stringContaining('another audience')]);
  const metadata = refused.headers.get('www-authenticate')!.match(/^Bearer resource_metadata="([^"]+)", error="invalid_token"$/)![1];
  expect(await (await fetch(metadata)).json()).toMatchObject({ resource: `${gate.url}/mcp`, authorization_servers: [idp.issuer] });
});

test('a token that is out of date, unsigned, or for or from someone else is refused, and its groups only narrow', async () => {
  const { gate, id, idp, jwt, strangeKey, signIn } = await oidcGate({ audience: 'api://gate' });
  await signIn('u-1');
  const now = Math.floor(Date.now() / 1000);
  const good = { iss: idp.issuer, sub: 'u-1', aud: ['other', 'api://gate'], exp: now + 600 };
  const status = async (token: string) => (await postMcp(gate.as(token), '/mcp', PING)).status;
  expect(await status(jwt(good))).toBe(200);
  const faults = [{ aud: 'gate' }, { aud: undefined }, { aud: `${gate.url}0` }, { iss: 'http://127.0.0.1:1' }, { exp: now - 120 }, { exp: undefined }, { nbf: now + 600 }, { cnf: { jkt: 'x' } }];
  const headed = (alg: string, signature: string) => [Buffer.from(JSON.stringify({ alg, kid: idp.key.kid })).toString('base64url'), jwt(good).split('.')[1], signature].join('.');
  for (const token of [...faults.map((fault) => jwt({ ...good, ...fault })), jwt(good, strangeKey()), headed('none', ''), headed('HS256', 'AAAA'), 'nonsense']) {
    expect(await status(token), token).toBe(401);
  }
  const tools = async (groups: string[]) => (await postMcp(gate.as(jwt({ ...good, groups })), `/mcp/cases/${id}`, { id: 1, method: 'tools/list' })).json.result.tools.map(({ name }: Json) => name);
  expect(await tools(['sre'])).toContain('ship');
  expect(await tools(['choir'])).toEqual([]);
});

test("a revoked opaque token stops at once, and the gate's own tokens never reach the provider or need it", async () => {
  const { gate, agent, idp, signIn, stopProvider } = await oidcGate();
  idp.format = 'opaque';
  await signIn('u-1');
  const caller = gate.as(await tokenFor(`${gate.url}/mcp`, 'u-1'));
  expect((await postMcp(caller, '/mcp', PING)).status).toBe(200);
  await fetch(`${idp.issuer}/token/revocation`, { method: 'POST', body: new URLSearchParams({ client_id: 'editor', token: caller.token! }) });
  expect((await postMcp(caller, '/mcp', PING)).status).toBe(401);
  idp.paths.length = 0;
  expect([(await postMcp(gate.as(`${agent.token}0`), '/mcp', PING)).status, idp.paths]).toEqual([401, []]);
  stopProvider();
  expect([(await postMcp(caller, '/mcp', PING)).status, (await postMcp(agent, '/mcp', PING)).status]).toEqual([503, 200]);
});

test("the provider's new key is taken up without a restart", async () => {
  const { gate, rotateKey, signIn } = await oidcGate();
  await signIn('u-1');
  const old = gate.as(await tokenFor(`${gate.url}/mcp`, 'u-1'));
  rotateKey();
  const fresh = gate.as(await tokenFor(`${gate.url}/mcp`, 'u-1'));
  await expect.poll(async () => (await postMcp(fresh, '/mcp', PING)).status).toBe(200);
  expect((await postMcp(old, '/mcp', PING)).status).toBe(401);
});
