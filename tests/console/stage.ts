// What the console's tests start from: one browser for the file, and for each test a real gate and a signed-in page.

import type { Browser, BrowserContextOptions, Page } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { stockGate } from '../harness'
import { launchBrowser, openPage } from '../harness/browser'

export function useBrowser(launch: { webmcp?: boolean } = {}) {
  let browser: Browser
  beforeAll(async () => void (browser = await launchBrowser(launch)))
  afterAll(() => browser.close())

  /** The test fails if the page throws, leaves a rejection unhandled or breaks the content security policy. */
  async function visit(url: string, options: BrowserContextOptions = {}) {
    const page = await openPage(browser, url, options)
    onTestFinished(async () => {
      await page.context().close()
      expect(page.problems).toEqual([])
    })
    return page
  }

  /** The stock gate, with its case's page open for the operator `olga`. */
  async function stage(gateOptions: Parameters<typeof stockGate>[0] = {}, options: BrowserContextOptions = {}) {
    const parts = await stockGate(gateOptions)
    const signIn = async (name: string) => {
      const link = new URL((await parts.site.must('sign-in', name)).match(/http\S+/)![0])
      return visit(`${parts.gate.url}/sign-in${link.search}`, options)
    }
    const page = await signIn('olga')
    await page.goto(`${parts.gate.url}/cases/${parts.id}`)
    await page.getByRole('heading', { name: 'Timeline' }).waitFor()
    return { ...parts, page, signIn }
  }
  return { visit, stage }
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
export const cards = (page: Page) => page.getByRole('article')

/** Adds tools to the stock playbook. */
export const withTools = (yaml: string) => (text: string) => text + yaml.replace(/^\n/, '')

export const WRITING_TOOLS = `
  ask:
    about: Ask the person to pick.
    args:
      question: { type: string }
      options: { type: array, items: { type: object } }
    approve: { by: operator, fills: { choice: { type: string } } }
    result: { choice: args.choice }
  write_up:
    about: File a text.
    args:
      text: { type: string, maxLength: 20000 }
      ticket: { type: integer, optional: true }
    approve: { by: operator }
    result: { text: args.text }
`
