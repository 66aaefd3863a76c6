import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

/** Brings dist/ up to date for the tests that start real processes. */
export function setup(): void {
  const script = fileURLToPath(new URL('../../scripts/build.js', import.meta.url))
  execFileSync(process.execPath, [script, '--if-stale'], { stdio: 'inherit' })
}
