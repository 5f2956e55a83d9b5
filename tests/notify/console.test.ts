import { expect, test } from 'vitest';
import { button, useBrowser } from '../console/stage';
import { receiver } from './receiver';

const { stage } = useBrowser();

test('a failing channel shows in the inbox, and its page gives the cause and sends again', async () => {
  let status = 410;
  const slack = await receiver((_, response) => response.writeHead(status).end(status === 200 ? 'ok' : 'channel_is_archived'));
  const { page, gate, agent, id } = await stage({ config: { notify: { team: { slack: { url: slack.url } } } } });
  await agent.call(id, 'ship', { count: 1 });
  await page.goto(gate.url);
  await page.getByRole('link', { name: 'See why' }).click();
  await page.getByText('channel_is_archived').waitFor();
  status = 200;
  await button(page, 'Try again').click();
  await page.getByText('channel_is_archived').waitFor({ state: 'detached' });
  await button(page, 'Send a test').click();
  expect((await slack.got(3)).map(({ text }) => text)).toEqual(['Approve? ship', 'Approve? ship', 'A test from Countersign']);
});
