// The real `oidc-provider` package on loopback, and a gate that trusts it.
import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';
import { type Json, freePort, stockGate } from '../harness';

/** It has the characters that HTTP Basic must encode. */
const SECRET = 'a secret: with+odd%characters';

function newKey() {
  const [kid, { privateKey }] = [randomUUID(), generateKeyPairSync('rsa', { modulusLength: 2048 })];
  return { kid, privateKey, jwk: { ...privateKey.export({ format: 'jwk' }), kid } };
}
const firstKey = newKey();

/** Cookies by name alone, as a browser with one host would keep them. */
export class Visitor {
  cookies = new Map<string, string>();

  async send(url: string, init: RequestInit = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const reply = await fetch(url, { ...init, redirect: 'manual', headers: { cookie, ...init.headers } });
    for (const line of reply.headers.getSetCookie()) {
      const [, name, value] = line.match(/^([^=]+)=([^;]*)/)!;
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    return reply;
  }

  /** Follows redirects and fills in the provider's forms, up to an address with a code, which it returns unopened. */
  async authorise(start: string, login: string): Promise<string> {
    let url = start;
    while (!/[?&](code|error|provider)=/.test(url)) {
      let reply = await this.send(url);
      if (reply.status === 200) {
        const prompt = (await reply.text()).match(/name="prompt" value="(\w+)"/)![1];
        reply = await this.send(url, { method: 'POST', body: new URLSearchParams({ prompt, login, password: 'any' }) });
      }
      if (!reply.headers.has('location')) throw new Error(`${url} answered ${reply.status}: ${await reply.text()}`);
      url = new URL(reply.headers.get('location')!, url).href;
    }
    return url;
  }

  /** Where the gate sends the browser from this address. */
  open = async (url: string) => (await this.send(url)).headers.get('location');
}

export async function oidcGate(oidc: object = {}, config: object = {}) {
  const port = await freePort();
  const issuer = `http://127.0.0.1:${port}`;
  const roles = { sre: ['operator'], leads: ['reviewer', 'admin'] };
  const settings = { issuer, client_id: 'gate', client_secret: '${OIDC_SECRET}', roles, mcp_scopes: ['mcp'], ...oidc };
  const parts = await stockGate({ config: { oidc: settings, ...config }, env: { OIDC_SECRET: SECRET } });
  const { gate } = parts;

  const accounts: Record<string, Json> = { 'u-1': { email: 'Alice@example.com', email_verified: true, groups: ['sre', 'choir'] } };
  /** `rewrite` changes the provider's JSON replies, to stand for one that is faulty. */
  const idp = { issuer, accounts, key: firstKey, format: 'jwt', paths: [] as string[], rewrite: undefined as ((context: Json) => void) | undefined };
  const client = settings.client_secret ? { client_secret: SECRET } : { token_endpoint_auth_method: 'none' };
  const build = () => {
    const provider = new Provider(issuer, {
      clients: [
        { client_id: 'gate', ...client, redirect_uris: [`${gate.url}/sign-in/oidc/callback`] },
        { client_id: 'editor', token_endpoint_auth_method: 'none', redirect_uris: ['http://127.0.0.1/back'] },
      ],
      jwks: { keys: [idp.key.jwk] },
      cookies: { keys: ['for tests'] },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, IdToken: 600, Interaction: 600, Session: 600, Grant: 600 },
      claims: { email: ['email', 'email_verified'], profile: ['preferred_username', 'realm_access'], groups: ['groups'] },
      findAccount: (_: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
      features: {
        introspection: { enabled: true, allowedPolicy: () => true },
        revocation: { enabled: true, allowedPolicy: () => true },
        resourceIndicators: { getResourceServerInfo: () => ({ scope: 'mcp', accessTokenFormat: idp.format }) },
      },
    });
    provider.use(async (context: Json, next: () => Promise<void>) => (idp.paths.push(context.path), await next(), idp.rewrite?.(context)));
    return provider.callback();
  };
  let handle = build();
  const server = http.createServer((request, response) => handle(request, response));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const stopProvider = () => void (server.closeAllConnections(), server.close());
  onTestFinished(stopProvider);

  return {
    ...parts,
    idp,
    stopProvider,
    rotateKey: () => void ((idp.key = newKey()), (handle = build())),
    /** A JWT with any claims, under the provider's key unless another is given. */
    jwt(claims: object, key = idp.key.privateKey) {
      const text = [{ alg: 'RS256', kid: idp.key.kid }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
      return `${text}.${sign('sha256', Buffer.from(text), key).toString('base64url')}`;
    },
    strangeKey: () => newKey().privateKey,
    async signIn(subject: string, next = '/') {
      const visitor = new Visitor();
      const landing = await visitor.open(await visitor.authorise(`${gate.url}/sign-in/oidc?${new URLSearchParams({ next })}`, subject));
      const me = async (): Promise<Json> => (await visitor.send(`${gate.url}/api/v1/me`)).json();
      return { visitor, landing, me };
    },
  };
}
