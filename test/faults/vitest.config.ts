// The runs that take too long for CI.

import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    root: fileURLToPath(new URL('../..', import.meta.url)),
    include: ['test/faults/*.long.ts'],
    reporters: 'verbose',
    testTimeout: 0,
    hookTimeout: 60_000,
  },
})
