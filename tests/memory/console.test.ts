import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { button, useBrowser } from '../console/stage';
import { demoGate } from '../harness';
import { callPageTool, pageTools } from '../harness/browser';
import { memoryGate, postmortem } from './stage';

const { visit } = useBrowser();
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

test('authority moves from agent to operator to gate to reviewer, whose page has no tools', async () => {
  const { site, gate, info, cases } = await demoGate();
  const page = await visit(info.sign_in_url);
  await page.goto(`${gate.url}/cases/${cases.recall}`);
  const turn = (name: string) => expect.poll(() => page.locator('.holders [aria-current]').innerText(), { timeout: 45_000 }).toBe(name);
  await turn('Agent');
  expect(await region(page, 'Similarity alone would pick').innerText()).toMatch(/mem_47\s+Not eligible/);
  expect(await region(page, 'Governed recall picks').innerText()).toContain('mem_12');

  const { recommended } = (await callPageTool(page, 'inspect_incident')).result;
  const proposing = callPageTool(page, 'propose_mitigation', { action: recommended.action, rationale: 'It worked.', cites: [recommended.id] });
  await turn('Operator');
  await button(page, 'Approve').click();
  await proposing;
  await expect.poll(() => pageTools(page)).toEqual(['get_proposal', 'inspect_incident']);
  await button(page, 'Run it now').click();
  await turn('Gate');
  await turn('Agent');
  const { observation } = (await callPageTool(page, 'inspect_incident')).result;
  await callPageTool(page, 'record_postcheck_assessment', { observation_id: observation.id, classification: 'not_recovered', rationale: '<b>I doubt it.</b>' });
  await turn('Reviewer');

  const link = gate.url + (await page.getByRole('link', { name: 'Open the review page' }).getAttribute('href'));
  const sender = await page.context().newPage();
  await sender.goto(link);
  await sender.getByText('You had a hand in this memory').waitFor();
  const review = await visit((await site.must('sign-in', 'reviewer')).match(/http\S+/)![0]);
  expect((await review.goto(link))!.headers()['permissions-policy']).toContain('tools=()');
  expect(await region(review, 'Evidence').innerText()).toMatch(/<b>I doubt it.<\/b>\s+The agent disagrees with the verdict/);
  expect(await pageTools(review).catch(() => [])).toEqual([]);

  await review.getByRole('radio', { name: 'Certify' }).check();
  await button(review, 'Certify this memory').click();
  await expect.poll(() => pageTools(page)).toContain('recall_reviewed_memory');
  await review.getByRole('radio', { name: 'Revoke' }).check();
  await button(review, 'Revoke this memory').click();
  await expect.poll(() => pageTools(page)).not.toContain('recall_reviewed_memory');
});

test('postmortems are imported, queued, certified for a range, searched and recalled from the console', async () => {
  const { site, gate } = await memoryGate();
  const signIn = async (name: string) => visit((await site.must('sign-in', name)).match(/http\S+/)![0]);
  const page = await signIn('olga');
  await page.getByRole('link', { name: 'Memory', exact: true }).click();
  const files = [site.write('pool.md', postmortem()), site.write('disk.md', postmortem({ symptom: 'The disk is full' })), site.write('lunch.md', '# Lunch')];
  await page.locator('input[type=file]').setInputFiles(files);
  expect(await page.getByRole('alert').innerText()).toMatch(/lunch.md.*Resolution/);

  const review = await signIn('rita');
  await region(review, 'Memories waiting for review').getByRole('link', { name: /pool is exhausted/ }).click();
  await review.getByRole('radio', { name: 'Certify' }).check();
  await review.getByLabel('Versions that it holds for').fill('>= later');
  await button(review, 'Certify this memory').click();
  await review.getByText('INVALID_VERSIONS').waitFor();
  await review.getByLabel('Versions that it holds for').fill('^2');
  await button(review, 'Certify this memory').click();
  await region(review, 'Reviews').waitFor();

  await page.goto(`${gate.url}/memory`);
  await page.getByLabel('Search memories').fill('disk');
  await expect.poll(() => region(page, 'All memories').getByRole('link').allInnerTexts()).toEqual([expect.stringContaining('The disk is full')]);
  for (const [name, value] of Object.entries({ Service: 'checkout', Version: '2.9.0', Symptom: 'exhausted connection pool' })) await page.getByLabel(name, { exact: true }).fill(value);
  await button(page, 'Recall').click();
  expect(await region(page, 'Governed recall picks').innerText()).toContain('We chose to recycle.');
});
