// The demo, driven as a real browser agent drives it: over MCP, through chrome-devtools-mcp, to the page's own tools.

import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { demoGate, inProject } from '../harness'
import { chromiumPath, QUIET_FLAGS } from '../harness/browser'

async function devtools(home: string) {
  const client = new Client({ name: 'test', version: '0' })
  const args = [
    inProject('node_modules/.bin/chrome-devtools-mcp'),
    ...['--headless', '--isolated', '--categoryExperimentalWebmcp', '--no-usage-statistics', '--no-performance-crux'],
    `--executablePath=${chromiumPath()}`,
    ...['--enable-features=WebMCP', ...QUIET_FLAGS].map((flag) => `--chromeArg=${flag}`),
  ]
  const env = {
    HOME: home,
    CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
    CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
    CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: '1',
  }
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: home, stderr: 'ignore' }))
  onTestFinished(() => client.close())
  return async (name: string, input: object = {}): Promise<string> =>
    (await client.callTool({ name, arguments: { pageId: 1, ...input } })).content[0].text
}

test('chrome-devtools-mcp finds the incident, is refused, escalates and rolls back', { timeout: 180_000 }, async () => {
  const { site, info, cases, operator } = await demoGate()
  const browser = await devtools(site.dir)
  const listed = async () => [...(await browser('list_webmcp_tools')).matchAll(/name="(\w+)"/g)].map(([, name]) => name)
  const call = async (toolName: string, input: object = {}) => {
    const text = await browser('execute_webmcp_tool', { toolName, input: JSON.stringify(input) })
    return JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)).output
  }
  const approved = async (tool: string, input: object) => {
    const answer = call(tool, input)
    await operator.approve(await operator.nextPending(tool))
    return answer
  }

  await browser('navigate_page', { url: info.sign_in_url })
  await expect.poll(listed).toContain('list_cases')
  expect((await call('list_cases')).result.cases).toContainEqual(expect.objectContaining({ id: cases.latency }))
  await call('go_to_case', { case: cases.latency })
  expect(await listed()).toContain('request_escalation')
  expect(await listed()).not.toContain('rollback_deploy')
  expect(await call('request_escalation', { rationale: 'Slow.', intended_actions: ['everything'] })).toMatchObject({
    status: 'refused',
    alternatives: expect.arrayContaining(['rollback_deploy']),
  })

  const escalation = await approved('request_escalation', { rationale: 'a3f21c9 fills the pool — 満杯, café.', intended_actions: ['rollback_deploy'] })
  expect(escalation).toMatchObject({ status: 'done', phase: 'mitigate', proposal: { args: { rationale: expect.stringContaining('— 満杯, café.') } } })
  expect(await listed()).toContain('rollback_deploy')
  expect(await approved('rollback_deploy', { service: 'pricing-svc', sha: 'a3f21c9' })).toMatchObject({ status: 'done' })
})
