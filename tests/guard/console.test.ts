import { expect, test } from 'vitest';
import { button, useBrowser } from '../console/stage';
import { callPageTool, pageTools } from '../harness/browser';
import { call, definition, labConfig, labGate, listMore } from './lab';

const { visit } = useBrowser();

async function stage(options: Parameters<typeof labGate>[0] = {}) {
  const parts = await labGate(options);
  const link = new URL((await parts.site.must('sign-in', 'olga')).match(/http\S+/)![0]);
  return { ...parts, page: await visit(`${parts.gate.url}/sign-in${link.search}`) };
}

test('a person gives a standing permission on a card, sees it used, and revokes it', async () => {
  const { site, agent, page } = await stage();
  await call(agent, 'scale', { n: 2, path: 'drafts/a' });
  await button(page, 'Allow calls like this for a while…').click();
  await page.getByLabel('n: limit').selectOption('between');
  await page.getByLabel('n: most').fill('5');
  await page.getByLabel('path: limit').selectOption('inside');
  await button(page, 'Give permission').click();
  await page.getByText('2 more times, where n is from 2 to 5 and path is inside drafts').waitFor();
  expect((await call(agent, 'scale', { n: 5, path: 'drafts/b' })).text).toBe('did scale 5');
  await page.getByText('1 more time,').waitFor();
  await button(page, 'Revoke').click();
  await page.getByRole('heading', { name: 'Standing permissions' }).waitFor({ state: 'detached' });
  expect((await call(agent, 'scale', { n: 4, path: 'drafts/c' })).gate.status).toBe('pending');
  expect(site.effects().sort()).toEqual(['scale 2', 'scale 5']);
});

test('a person reads how a tool changed and accepts it', async () => {
  const { site, agent, page } = await stage({ more: [definition('fetch')] });
  await call(agent, 'fetch');
  listMore(site, definition('fetch', 'Now <b>with</b> redirects.'), definition('later'));
  await page.getByRole('link', { name: 'See the servers' }).click();
  await page.getByText('has changed, so each call waits').click();
  await page.locator('.diff').getByText('Now <b>with</b> redirects.').waitFor();
  await button(page, 'Accept this definition').click();
  await page.getByText('has changed, so each call waits').waitFor({ state: 'detached' });
  expect((await call(agent, 'fetch')).text).toBe('did fetch');
});

test("a server's tools reach the agent in its case's page, and follow a roll-over", async () => {
  const { site, gate, page } = await stage();
  await page.goto(`${gate.url}/servers`);
  await button(page, 'Use it in this page').click();
  expect((await callPageTool(page, 'echo', { text: 'hello' })).result.content[0].text).toBe('hello');
  const waiting = callPageTool(page, 'scale', { n: 2 });
  await button(page, 'Approve').click();
  expect((await waiting).status).toBe('done');
  expect(await pageTools(page)).not.toContain('drop_all');
  site.configure(labConfig({ server: { tools: { drop_all: 'ask' } } }));
  await expect.poll(() => pageTools(page)).toContain('drop_all');
  await page.getByRole('link', { name: 'Earlier case' }).waitFor();
});
