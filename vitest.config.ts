import { defineConfig } from 'vitest/config'
import { sandboxThread } from './src/sandbox/testing/thread-plugin.ts'
import { LongestFirst } from './test/support/sequencer.ts'

const TESTS = '{src,console,test,bench,scripts}/**/*.test.{ts,tsx,js}'
const NEED_SERVERS = '{src,console,test,bench,scripts}/**/*.services.test.{ts,tsx,js}'

const SUITES = [
  { name: 'embedded', include: [TESTS], exclude: [NEED_SERVERS] },
  { name: 'services', include: [NEED_SERVERS] },
]

export default defineConfig({
  test: {
    // A suite that inherited this would ignore `--maxWorkers`.
    maxWorkers: '100%',
    sequence: { sequencer: LongestFirst },
    projects: SUITES.map((suite) => ({
      plugins: [sandboxThread],
      test: {
        ...suite,
        globalSetup: 'test/support/build.ts',
        // These only end a test that hangs. In CI, both suites share the cores.
        testTimeout: 180_000,
        hookTimeout: 120_000,
        // Loading the source anew for each file would take a fifth of the time.
        isolate: false,
        unstubEnvs: true,
        expect: { requireAssertions: true, poll: { timeout: 60_000 } },
      },
    })),
  },
})
