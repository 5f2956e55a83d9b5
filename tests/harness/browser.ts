// The system's Chromium, with its native WebMCP, and a page that remembers what went wrong in it.

import { existsSync } from 'node:fs'
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core'

const PLACES = [
  '/usr/bin/chromium',
  '/usr/bin/chromium-browser',
  '/usr/bin/google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
]

/** Keep the browser from calling home. */
export const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-first-run',
  '--no-pings',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
]

export function chromiumPath(): string {
  const path = process.env.CHROMIUM ?? PLACES.find((place) => existsSync(place))
  if (!path) throw new Error('Chromium was not found. Install it, or set CHROMIUM to its path.')
  return path
}

export function launchBrowser({ webmcp = true } = {}): Promise<Browser> {
  return chromium.launch({
    executablePath: chromiumPath(),
    args: [...QUIET_FLAGS, ...(webmcp ? ['--enable-features=WebMCP'] : [])],
  })
}

/** `problems` holds uncaught errors, unhandled rejections and breaches of the content security policy. */
export type WatchedPage = Page & { problems: string[] }

/** Opens `url`, usually a sign-in link, in a browser context of its own. */
export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<WatchedPage> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, colorScheme: 'dark', ...options })
  const page = Object.assign(await context.newPage(), { problems: [] as string[] })
  page.on('pageerror', (error) => page.problems.push(error.message))
  page.on('console', (message) => {
    if (message.text().includes('Content Security Policy')) page.problems.push(message.text())
  })
  await page.goto(url)
  return page
}

/** The names that the browser itself lists for an agent, sorted. */
export function pageTools(page: Page): Promise<string[]> {
  return page.evaluate(async () => (await document.modelContext.getTools()).map((tool) => tool.name))
}

/** Calls a page's tool as an agent in the browser would, once the tool is there. */
export async function callPageTool(page: Page, name: string, input: object = {}) {
  const deadline = Date.now() + 20_000
  while (!(await pageTools(page)).includes(name)) {
    if (Date.now() > deadline) throw new Error(`The page does not offer ${name}, only: ${await pageTools(page)}`)
    await page.waitForTimeout(50)
  }
  const text = await page.evaluate(
    async ({ name, input }) => {
      const tool = (await document.modelContext.getTools()).find((tool) => tool.name === name)
      return document.modelContext.executeTool(tool, input)
    },
    { name, input },
  )
  return JSON.parse(text)
}
