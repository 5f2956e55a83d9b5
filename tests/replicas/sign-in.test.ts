import { expect, test } from 'vitest';
import { Visitor, oidcGate } from '../oidc/provider';

test('a sign-in that one replica began is finished by another', async () => {
  const { site, gate } = await oidcGate();
  site.configure({ ...JSON.parse(site.read('countersign.yaml')), public_url: gate.url });
  const [second, visitor] = [await site.start(), new Visitor()];
  const callback = await visitor.authorise(`${gate.url}/sign-in/oidc`, 'u-1');
  await gate.stop();
  expect(await visitor.open(callback.replace(gate.url, second.url))).toBe('/');
  expect(await (await visitor.send(`${second.url}/api/v1/me`)).json()).toMatchObject({ name: 'alice@example.com' });
});
