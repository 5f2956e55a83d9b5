import { expect, test } from 'vitest'
import { until } from '../harness'
import { callPageTool, pageTools } from '../harness/browser'
import { button, cards, useBrowser, withTools, WRITING_TOOLS } from './stage'

const { stage } = useBrowser()

test('the page’s tools are the agent’s surface, and the panel strikes through the rest with a reason', async () => {
  const { page } = await stage()
  await expect.poll(() => pageTools(page)).toEqual(['count', 'get_proposal', 'pack', 'ship'])
  const panel = page.getByRole('region', { name: 'The agent’s tools' })
  await panel.getByText('WebMCP complete').waitFor()
  expect(await panel.locator('s').allTextContents()).toEqual(['unpack', 'close'])
  expect(await panel.innerText()).toMatch(/Not offered in the phase picking[^]*For people only/)
})

test('a page’s call waits for the click, runs once, and is the agent’s and not the person’s', async () => {
  const { page, site } = await stage()
  const answer = callPageTool(page, 'ship', { count: 4 })
  await button(page, 'Approve').click()
  expect(await answer).toMatchObject({ status: 'done', result: { left: 46 }, proposal: { sponsor: 'olga', caller: expect.not.stringMatching(/^olga$/) } })
  expect(site.effects()).toEqual(['ship 4'])
  await expect.poll(() => cards(page).count()).toBe(0)
})

test('a refusal comes back as a value that says what to do', async () => {
  const { page } = await stage()
  expect(await callPageTool(page, 'ship', { count: 51 })).toMatchObject({ status: 'refused', code: 'NOT_ENOUGH', alternatives: [50] })
  expect(await callPageTool(page, 'ship', { cuont: 1 })).toMatchObject({ code: 'INVALID_ARGUMENTS', message: expect.stringContaining('count') })
  expect(await cards(page).count()).toBe(0)
})

test('a tool that withdraws itself still delivers its result, and the next tool is there at once', async () => {
  const { page } = await stage()
  expect(await callPageTool(page, 'pack')).toMatchObject({ status: 'done', phase: 'packed' })
  expect(await pageTools(page)).toContain('unpack')
  await expect.poll(() => pageTools(page)).toEqual(['count', 'get_proposal', 'unpack'])
})

test('twenty quick phase changes leave the registry equal to the surface, with no unhandled rejection', async () => {
  const { page, agent, id } = await stage()
  await expect.poll(() => pageTools(page)).toContain('pack')
  for (let change = 0; change < 20; change++) {
    const tool = change % 2 === 0 ? 'pack' : 'unpack'
    // Some come from the page itself, so that withdrawals meet calls that are still under way.
    expect((await (change % 3 === 0 ? callPageTool(page, tool) : agent.call(id, tool))).status).toBe('done')
  }
  await expect.poll(() => pageTools(page)).toEqual((await agent.tools(id)).sort())
  await agent.call(id, 'pack')
  await expect.poll(() => pageTools(page)).toEqual((await agent.tools(id)).sort())
  await page.getByText('WebMCP complete').waitFor()
  expect(page.problems).toEqual([])
})

test('an agent that cancels its call closes the card', async () => {
  const { page, operator, site } = await stage()
  await expect.poll(() => pageTools(page)).toContain('ship')
  await page.evaluate(async () => {
    const tool = (await document.modelContext.getTools()).find((tool) => tool.name === 'ship')
    window.call = new AbortController()
    document.modelContext.executeTool(tool, { count: 2 }, { signal: window.call.signal }).catch(() => {})
  })
  await button(page, 'Approve').waitFor()
  const proposal = await operator.nextPending()
  await page.evaluate(() => window.call.abort())
  expect(await operator.reaches(proposal, 'void')).toMatchObject({ code: 'CANCELLED' })
  await expect.poll(() => cards(page).count()).toBe(0)
  expect([await operator.pending(), site.effects()]).toEqual([[], []])
})

test('a person who rejects ends the agent’s call with their reason', async () => {
  const { page } = await stage()
  const answer = callPageTool(page, 'ship', { count: 2 })
  await button(page, 'Reject').click()
  await page.getByLabel('Reason').fill('The lorry has left.')
  await button(page, 'Reject').click()
  expect(await answer).toMatchObject({ status: 'rejected', message: expect.stringContaining('The lorry has left.') })
  await expect.poll(() => cards(page).count()).toBe(0)
})

test('one click answers a question', async () => {
  const { page } = await stage({ playbook: withTools(WRITING_TOOLS) })
  const answer = callPageTool(page, 'ask', { question: 'Which way?', options: [{ label: 'By air', hint: 'Dear' }, { label: 'By sea' }] })
  await button(page, 'By sea').click()
  expect(await answer).toMatchObject({ status: 'done', result: { choice: 'By sea' } })
})

test('many tabs and many waiting calls leave a connection for the approval', async () => {
  const { page, operator, site } = await stage()
  for (let tab = 0; tab < 6; tab++) await (await page.context().newPage()).goto(page.url())
  await page.bringToFront()
  const answers = [1, 2, 3, 4, 5, 6, 7].map((count) => callPageTool(page, 'ship', { count }))
  await expect.poll(() => cards(page).count(), { timeout: 20_000 }).toBe(7)
  await button(page, 'Approve').first().click()
  await until('the effect', () => site.effects().length === 1, 15_000)
  for (const proposal of await operator.pending()) await operator.send('POST', `/proposals/${proposal.id}/reject`, { reason: '' })
  await Promise.all(answers)

  // The tab that held the stream goes, and another takes over.
  const other = page.context().pages()[3]
  await page.close()
  await operator.call(new URL(other.url()).pathname.split('/')[2], 'pack')
  await other.getByText('Entered the phase packed').waitFor()
})

test('the panel says when the browser did not take a tool', async () => {
  const { page, agent, id } = await stage()
  await page.evaluate(() => document.modelContext.registerTool({ name: 'unpack', description: 'Another script’s.', execute: () => '' }))
  await agent.call(id, 'pack')
  await page.getByText('WebMCP partial').waitFor()
  await page.getByText('Duplicate tool name').waitFor()
})

test('from the inbox an agent finds a case and gets its tools, and the approval page has none', async () => {
  const { page, gate, agent, id } = await stage()
  await page.getByRole('link', { name: 'Inbox' }).click()
  await expect.poll(() => pageTools(page)).toEqual(['go_to_case', 'list_cases'])
  expect((await callPageTool(page, 'list_cases')).result.cases).toMatchObject([{ id, phase: 'picking' }])
  expect(await callPageTool(page, 'go_to_case', { case: 'nothing' })).toMatchObject({ status: 'refused', code: 'NOT_FOUND' })
  expect(await callPageTool(page, 'go_to_case', { case: id })).toMatchObject({ status: 'done', tools: expect.arrayContaining(['ship']) })
  expect(await pageTools(page)).toContain('ship')

  const { proposal } = await agent.call(id, 'ship', { count: 1 })
  await page.goto(`${gate.url}/approve/${proposal.id}`)
  await button(page, 'Approve').waitFor()
  await expect(pageTools(page)).rejects.toThrow(/NotAllowedError/)
  expect((await agent.proposal(proposal)).status).toBe('pending')
})
