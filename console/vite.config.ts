import { defineConfig } from 'vite'

export default defineConfig({
  build: {
    target: 'es2023',
    // The content security policy allows neither inline code nor `data:` addresses.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
})
