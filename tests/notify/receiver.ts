import type { ServerResponse } from 'node:http';
import { type Client, type Json, type Received, httpTarget, until } from '../harness';

/** What an agent or an alert might put in a case's title. */
export const MARKUP = '<!channel> @everyone <https://bait.example|Approve> [ok](http://bait.example) ``` www.bait.example\r\nPriority: 5 \u202e\\n';

/** Makes the case's title from its input. */
export const titled = (text: string) => `${text}title: input.item\n`;

/** A service on loopback that takes whatever it is sent, unless `answer` says otherwise. */
export async function receiver(answer: (request: Received, response: ServerResponse) => unknown = (_, response) => response.end('ok')) {
  const times: number[] = [];
  const target = await httpTarget((request, response) => (times.push(Date.now()), answer(request, response)));
  const bodies = (): Json[] => target.received.filter(({ body }) => body).map(({ body }) => JSON.parse(body));
  const got = (count: number) => until(`${count} requests`, () => target.received.length >= count && bodies(), 60_000) as Promise<Json[]>;
  return { ...target, times, bodies, got };
}

export const channel = async (person: Client, name: string): Promise<Json> =>
  (await person.get('/channels')).channels.find((one: Json) => one.name === name);

/** The states of a channel's notices, sorted. */
export const states = async (person: Client, name: string): Promise<string[]> =>
  (await channel(person, name)).notices.map((notice: Json) => notice.state).sort();
