import { expect, test } from 'vitest'
import { approving } from '../harness'
import { button, cards, useBrowser, withTools, WRITING_TOOLS } from './stage'

const { stage } = useBrowser({ webmcp: false })

test('the card keeps the gate’s facts apart from the agent’s words', async () => {
  const { page, agent, id } = await stage()
  await agent.call(id, 'ship', { count: 10, mode: 'before: 0' })
  expect(await page.getByRole('group', { name: 'From the gate' }).innerText()).toMatch(/Before\s+50\s+After\s+40\s+Runs once\s+stock.ship$/)
  expect(await page.getByRole('group', { name: 'In the agent’s words' }).innerText()).toMatch(/count\s+10\s+mode\s+before: 0$/)
  expect(await cards(page).innerText()).toMatch(/bot\s+on behalf of olga[^]*1[45]:\d\d left/)
})

test('an edit reruns the rules, and what runs is what the person wrote', async () => {
  const { page, agent, site, id } = await stage()
  const answer = agent.call(id, 'ship', { count: 10 }, 60)
  await button(page, 'Edit').click()
  await cards(page).getByLabel('Count').fill('99')
  await button(page, 'Save changes').click()
  await page.getByRole('alert').getByText('There are not that many.').waitFor()
  await cards(page).getByLabel('Count').fill('3')
  await button(page, 'Save changes').click()
  await page.getByText('changed by a person').waitFor()
  await button(page, 'Approve').click()
  expect(await answer).toMatchObject({ status: 'done', proposal: { changes: [{ argument: 'count', from: 10, to: 3 }] } })
  expect(site.effects()).toEqual(['ship 3'])
})

test('the card stops when the proposal changes, and shows the change', async () => {
  const { page, agent, operator, site, id } = await stage()
  const { proposal } = await agent.call(id, 'ship', { count: 1 })
  await button(page, 'Approve').focus()
  await operator.edit(proposal, { count: 49 })
  await page.getByText('This proposal changed while you had it open.').waitFor()
  expect(await page.getByRole('group', { name: 'What changed' }).innerText()).toMatch(/count\s+1\s+49\s+After\s+49\s+1/)
  await page.keyboard.press('Enter')
  await cards(page).press('Control+Enter')
  expect(await button(page, 'Approve').count()).toBe(0)
  expect((await operator.proposal(proposal)).status).toBe('pending')

  await button(page, 'I have read the change').click()
  await button(page, 'Approve').click()
  await operator.reaches(proposal, 'done')
  expect(site.effects()).toEqual(['ship 49'])
})

test('the keyboard cannot approve a card that has just arrived or just changed', async () => {
  const { page, agent, operator, id } = await stage()
  // The page's own clock stands still, so that a slow machine cannot make the card old.
  const setClock = (milliseconds: number) => page.evaluate((now) => void (performance.now = () => now), milliseconds)
  const warnings = page.getByText('That has only just appeared')
  await setClock(1e6)
  const { proposal } = await agent.call(id, 'ship', { count: 1 })
  await cards(page).waitFor()
  expect(await page.evaluate(() => document.activeElement.closest('article'))).toBeNull()
  await page.keyboard.press('j')
  await page.keyboard.press('Control+Enter')
  await warnings.waitFor()
  await button(page, 'Dismiss').last().click()

  await setClock(2e6)
  await operator.edit(proposal, { count: 2 })
  await button(page, 'I have read the change').click()
  await button(page, 'Approve').waitFor()
  await page.keyboard.press('Control+Enter')
  await warnings.waitFor()
  expect((await operator.proposal(proposal)).status).toBe('pending')

  await setClock(3e6)
  await page.keyboard.press('Control+Enter')
  await operator.reaches(proposal, 'done')
})

test('a card that slides into the place of another cannot be clicked at once', async () => {
  const { page, agent, operator, id } = await stage()
  const first = (await agent.call(id, 'ship', { count: 1 })).proposal
  await agent.call(id, 'ship', { count: 49 })
  await expect.poll(() => cards(page).count()).toBe(2)
  await page.evaluate(() => {
    const leaving = document.querySelector('article')
    window.disabledAtFirstPaint = new Promise((resolve) => {
      const look = () => (leaving.isConnected ? requestAnimationFrame(look) : resolve(document.querySelector('article .primary').disabled))
      look()
    })
  })
  await operator.reject(first, '')
  expect(await page.evaluate(() => window.disabledAtFirstPaint)).toBe(true)
  await expect.poll(() => button(page, 'Approve').isEnabled()).toBe(true)
})

test('hostile text stays text, and hidden characters are shown', async () => {
  const { page, agent, id } = await stage({ playbook: withTools(WRITING_TOOLS) })
  const markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><a href="/">Approve</a>'
  await agent.call(id, 'write_up', { text: `${markup} invoice\u202Efdp.exe zero\u200Bwidth \u001B[2J \u{E0041}` })
  await agent.call(id, 'ship', { count: 1, [markup]: 1 })
  const text = await cards(page).innerText()
  expect(text).toContain(`${markup} invoiceU+202Efdp.exe zeroU+200Bwidth U+001B[2J U+E0041`)
  await page.getByText('Refused, INVALID_ARGUMENTS').click()
  await page.getByText('Proposed write_up').click()
  await expect.poll(() => page.locator('.timeline pre').count()).toBe(3)
  expect(await page.locator('main :is(img, script)').count()).toBe(0)
  expect(await page.evaluate(() => [window.ran, /[\u202E\u200B]/.test(document.body.innerText)])).toEqual([undefined, false])
})

test('a 64-bit integer is shown exactly, and survives an edit', async () => {
  const { page, agent, operator, id } = await stage({ playbook: withTools(WRITING_TOOLS) })
  const { proposal } = await agent.call(id, 'write_up', '{"text":"one\\r\\ntwo","ticket":9007199254740993}')
  expect(await cards(page).innerText()).toContain('9007199254740993')
  await button(page, 'Edit').click()
  await page.getByLabel('Ticket').fill('9223372036854775807')
  await button(page, 'Save changes').click()
  await expect.poll(async () => (await operator.proposal(proposal)).args_text).toEqual({ text: '"one\\r\\ntwo"', ticket: '9223372036854775807' })
})

test('a reload and a restart of the gate lose no half-edited draft', async () => {
  const { page, gate, agent, id } = await stage({ playbook: withTools(WRITING_TOOLS) })
  const { proposal } = await agent.call(id, 'write_up', { text: 'First line.' })
  await button(page, 'Edit').click()
  await page.getByLabel('Text').fill('First line.\nHalf a thou')
  await page.reload()
  expect(await page.getByLabel('Text').inputValue()).toBe('First line.\nHalf a thou')

  await gate.stop()
  await page.getByText('Disconnected from the gate.').waitFor()
  await button(page, 'Save changes').click()
  await cards(page).getByText('The gate did not answer.').waitFor()
  await gate.start()
  await page.getByText('Disconnected from the gate.').waitFor({ state: 'detached' })
  await button(page, 'Save changes').click()
  await button(page, 'Approve').click()
  expect((await agent.reaches(proposal, 'done')).result).toEqual({ text: 'First line.\nHalf a thou' })
})

test('a person who approves from the inbox is told when the run fails', async () => {
  const { page, agent, id } = await stage()
  await page.getByRole('link', { name: 'Inbox' }).click()
  await agent.call(id, 'ship', { count: 5, mode: 'refuse' })
  await button(page, 'Approve').click()
  await page.getByRole('status').getByText(/“Ship” failed: .*the carrier is on strike/).waitFor()
})

test('a held grant counts down, and a person can run it', async () => {
  const { page, agent, site, id } = await stage({ playbook: approving('by: operator, hold: 5m') })
  const { proposal } = await agent.call(id, 'ship', { count: 5 })
  await button(page, 'Approve').click()
  await page.getByRole('timer').getByText(/[45]:\d\d to run it/).waitFor()
  expect(site.effects()).toEqual([])
  await button(page, 'Run it now').click()
  await agent.reaches(proposal, 'done')
  expect(site.effects()).toEqual(['ship 5'])
})

test('a quorum shows who has approved, and the second person decides on a phone', async () => {
  const { page, site, gate, agent, id, signIn } = await stage({ playbook: approving('by: [operator, operator]') })
  const { proposal } = await agent.call(id, 'ship', { count: 5 })
  await button(page, 'Approve').click()
  await page.getByText('1 of 2 approvals').waitFor()
  expect(await button(page, 'Approve').count()).toBe(0)

  await site.token('omar', '--role', 'operator')
  const phone = await signIn('omar')
  await phone.setViewportSize({ width: 375, height: 667 })
  await phone.goto(`${gate.url}/approve/${proposal.id}`)
  const box = await button(phone, 'Approve').boundingBox()
  expect(box.y + box.height).toBeLessThan(667)
  await button(phone, 'Approve').click()
  await phone.getByText('Done.', { exact: true }).waitFor()
  expect(site.effects()).toEqual(['ship 5'])
})

test('a person resolves an unknown outcome with a fresh observation in view', async () => {
  const { page, agent, id } = await stage()
  const { proposal } = await agent.call(id, 'ship', { count: 5, mode: 'die' })
  await button(page, 'Approve').click()
  await page.getByText('Nobody knows whether this took effect.').waitFor()
  await expect.poll(() => cards(page).innerText()).toMatch(/What the target says now[^]*Left\s+45/)
  await page.getByLabel('What you checked').fill('The shelf has 45.')
  await button(page, 'It took effect').click()
  expect(await agent.reaches(proposal, 'done')).toMatchObject({ reason: 'The shelf has 45.' })
})

test('no word of an argument runs off the card on a phone, however long or deep', async () => {
  const playbook = withTools('\n  anything: { schema: { type: object }, approve: { by: operator } }\n')
  const { page, agent, operator, id } = await stage({ playbook }, { viewport: { width: 360, height: 800 } })
  const word = 'w'.repeat(70)
  const args = { word, [word]: 1, list: [word, `a ${word}`], short: [word.slice(40)], deep: { deeper: { [word]: word, list: [word] } }, edited: word }
  await operator.edit((await agent.call(id, 'anything', args)).proposal, { ...args, edited: `${word}!` })
  const claims = page.getByRole('group', { name: 'In the agent’s words' })
  await claims.getByText('changed by a person').waitFor()
  expect(await claims.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0)
})
