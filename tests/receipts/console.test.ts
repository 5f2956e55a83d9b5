import { expect, test } from 'vitest';
import { button, useBrowser } from '../console/stage';

const { stage } = useBrowser();

test('a person saves a receipt and its key from the console, erases a leak, and runs the drill', async () => {
  const { site, gate, agent, operator, id, page } = await stage();
  await agent.call(id, 'ship', { count: 900, mode: 'hunter2' });
  const { proposal } = await agent.call(id, 'ship', { count: 5 });
  await operator.approve(proposal);
  await page.getByRole('link', { name: 'Receipt' }).click();
  await page.getByRole('row', { name: /ship done olga bot/ }).waitFor();
  expect(await page.getByRole('list', { name: 'Answers' }).getByRole('heading').allTextContents()).toEqual(['Intactyes', 'Authorisedyes', 'Replayedyes']);
  for (const [name, file] of [['Save the receipt', 'receipt.json'], ['Public key', 'gate.pub']]) {
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
    await download.saveAs(site.path(file));
  }
  expect((await site.cli(['verify', 'receipt.json', '--key', 'gate.pub'])).status).toBe(0);

  await site.token('olga', '--role', 'operator', '--role', 'admin');
  await page.reload();
  await button(page, 'Erase a leak').click();
  await page.getByLabel('The leaked text').fill('hunter2');
  await page.getByLabel('Reason').fill('A password leaked.');
  await button(page, 'Erase').click();
  await page.getByText('olga erased the bodies of records 1: A password leaked.').waitFor();

  await page.goto(`${gate.url}/drill`);
  await button(page, 'Run the drill').click();
  await page.getByText('11 of 11 held.').waitFor();
  await page.getByText('The target has changed since this was proposed.').waitFor();
});
