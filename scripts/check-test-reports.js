// Fails unless vitest's JSON reports show that every test file of the checkout ran, and that every test passed.
// vitest itself is content when a test is skipped, or when no pattern matches a file.

import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { inCheckout } from './checkout.js'

/** Wider than what vitest looks for, so that a misnamed or misplaced file is noticed. */
const TEST_FILE = /\.(test|spec)\.[cm]?[jt]sx?$/

const files = process.argv.slice(2).flatMap((report) => JSON.parse(readFileSync(report, 'utf8')).testResults)
const ran = new Set(
  files.filter(({ assertionResults }) => assertionResults.length > 0).map(({ name }) => name),
)
const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: inCheckout(), encoding: 'utf8' }).split('\0')

const faults = [
  ...tracked
    .filter((path) => TEST_FILE.test(path) && !ran.has(inCheckout(path)))
    .map((path) => `${path}: no test ran`),
  ...files.flatMap(({ name, assertionResults }) =>
    assertionResults
      .filter(({ status }) => status !== 'passed')
      .map(({ status, fullName }) => `${name}: ${status}: ${fullName}`),
  ),
]
if (ran.size === 0) faults.push('No test ran.')

for (const fault of faults) console.error(fault)
process.exitCode = faults.length > 0 ? 1 : 0
