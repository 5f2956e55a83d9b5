// For the checks that need outside data, which `npm test` leaves out.
import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['tests/rescue/reports.check.ts'], testTimeout: 90_000 } });
