import { defineConfig } from 'vitest/config'
import { sandboxThread } from './src/sandbox/testing/thread-plugin.ts'
import { LongestFirst } from './test/support/sequencer.ts'

const TESTS = '{src,console,test,bench,scripts}/**/*.test.{ts,tsx,js}'
const NEED_SERVERS = '{src,console,test,bench,scripts}/**/*.services.test.{ts,tsx,js}'

export default defineConfig({
  plugins: [sandboxThread],
  test: {
    maxWorkers: '100%',
    // These only end a test that hangs. In CI, both suites share the cores.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    // Loading the source anew for each file would take a fifth of the time. Each project loads it once a worker.
    isolate: false,
    sequence: { sequencer: LongestFirst },
    unstubEnvs: true,
    expect: { requireAssertions: true, poll: { timeout: 60_000 } },
    projects: [
      { name: 'embedded', include: [TESTS], exclude: [NEED_SERVERS] },
      { name: 'services', include: [NEED_SERVERS] },
    ].map((suite) => ({ extends: true, test: { ...suite, globalSetup: 'test/support/build.ts' } })),
  },
})
