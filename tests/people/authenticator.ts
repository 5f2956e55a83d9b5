// A passkey in software, for tests that need no browser. `browser.test.ts` uses Chromium's own.

import { createHash, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { type Client, type Gate, type Json, type Reply, stockGate } from '../harness';

const sha256 = (data: string) => createHash('sha256').update(data).digest();
const PAIRS = {
  es256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  eddsa: () => generateKeyPairSync('ed25519'),
  rs256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
};
export type Algorithm = keyof typeof PAIRS;

export class Authenticator {
  readonly credential = randomBytes(16).toString('base64url');
  private readonly pair;

  constructor(private readonly algorithm: Algorithm = 'es256') {
    this.pair = PAIRS[algorithm]();
  }

  get passkey() {
    const key = this.pair.publicKey.export({ type: 'spki', format: 'der' }).toString('base64url');
    return { credential: this.credential, key: `${this.algorithm}:${key}`, label: 'Test' };
  }

  answer({ challenge, nonce, origin }: Json, { flags = 0x05, from = origin } = {}) {
    const data = Buffer.concat([sha256(new URL(origin).hostname), Buffer.from([flags, 0, 0, 0, 0])]);
    const client = JSON.stringify({ type: 'webauthn.get', challenge, origin: from });
    const signature = sign(this.algorithm === 'eddsa' ? null : 'sha256', Buffer.concat([data, sha256(client)]), this.pair.privateKey);
    const [authenticator_data, client_data] = [data, Buffer.from(client)].map((bytes) => bytes.toString('base64url'));
    return { nonce, credential: this.credential, assertion: { authenticator_data, client_data, signature: signature.toString('base64url') } };
  }

  /** Sends a command as the console does: it asks, signs and sends again. */
  async send(client: Client, route: string, body: unknown = {}): Promise<Reply> {
    return offer(client, route, body, this.answer(await challengeFor(client, route, body)));
  }

  async must(client: Client, route: string, body: unknown = {}): Promise<Json> {
    const reply = await this.send(client, route, body);
    if (reply.status !== 200) throw new Error(`${route} answered ${reply.status}: ${reply.text}`);
    return reply.json;
  }
}

export async function challengeFor(client: Client, route: string, body: unknown = {}): Promise<Json> {
  const reply = await client.send('POST', route, body, { 'countersign-passkey': 'ask' });
  if (reply.json.code !== 'PROOF_REQUIRED' || !reply.json.alternatives) throw new Error(`${route} gave no challenge: ${reply.text}`);
  return reply.json.alternatives[0];
}

export const offer = (client: Client, route: string, body: unknown, answer: unknown) =>
  client.send('POST', route, body, { 'countersign-passkey': JSON.stringify(answer) });

export const accept = (gate: Gate, link: string, key: Authenticator) =>
  gate.as().send('POST', '/invitation/accept', { code: new URL(link).hash.slice(1), passkey: key.passkey });

/** The headers with which a browser would go on after this reply. */
export const cookieOf = (gate: Gate, reply: { headers: Headers }) => ({ cookie: reply.headers.getSetCookie()[0].split(';')[0], origin: gate.url });

export async function enrol(gate: Gate, name: string, algorithm?: Algorithm) {
  const key = new Authenticator(algorithm);
  const reply = await accept(gate, await gate.site.must('people', 'invite', name), key);
  if (reply.status !== 200) throw new Error(reply.text);
  return { key, cookie: cookieOf(gate, reply) };
}

/** The stock gate under `proof: passkey`, where `olga` is an admin too and has a key. */
export async function passkeyGate({ config, ...rest }: Parameters<typeof stockGate>[0] = {}, algorithm?: Algorithm) {
  const parts = await stockGate({ config: { proof: 'passkey', ...config }, ...rest });
  await parts.site.token('olga', '--role', 'operator', '--role', 'admin');
  return { ...parts, ...(await enrol(parts.gate, 'olga', algorithm)) };
}

export const approval = ({ id, digest }: Json): [string, Json] => [`/proposals/${id}/approve`, { digest }];
