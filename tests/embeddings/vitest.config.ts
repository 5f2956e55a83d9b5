import { defineConfig } from 'vitest/config';

// These need a build with the feature `embeddings`, so `./run` starts them and `npm test` does not.
export default defineConfig({ test: { include: ['tests/embeddings/*.check.ts'], testTimeout: 600_000 } });
