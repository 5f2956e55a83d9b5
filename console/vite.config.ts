import { readFileSync } from 'node:fs'
import { defineConfig, type Plugin } from 'vite'

const INCLUDED = ['preact', '@preact/signals', 'uplot', '@fontsource-variable/geist', '@fontsource-variable/geist-mono']

// Vite's own `build.license` misses the fonts, which come in through CSS.
const licenses: Plugin = {
  name: 'licenses',
  generateBundle() {
    const text = (name: string): string => readFileSync(new URL(`../node_modules/${name}/LICENSE`, import.meta.url), 'utf8')
    const source = INCLUDED.map((name) => `# ${name}\n\n${text(name).trim()}\n`).join('\n')
    this.emitFile({ type: 'asset', fileName: 'licenses.md', source })
  },
}

export default defineConfig({
  plugins: [licenses],
  build: {
    target: 'es2023',
    // The content security policy allows neither inline code nor fonts at `data:` addresses.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
})
