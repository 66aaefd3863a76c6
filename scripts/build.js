// Bundles src/ and console/ into a new dist/, so that no file outlives its source. A failed build changes nothing.
// `prepare` passes --if-stale, since npm also runs it before every `npx millrace` in the checkout.

import { chmodSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { bundle } from './bundle.js'
import { bundleConsole } from './bundle-console.js'
import { inCheckout } from './checkout.js'

/** Its time is that at which the last build began. */
const BIN = 'dist/cli/main.js'

/** @param {string} name */
function modifiedMs(name) {
  return statSync(inCheckout(name), { throwIfNoEntry: false })?.mtimeMs ?? 0
}

/** Folders count as inputs, since their times show that a file was removed. */
function isStale() {
  const sources = ['src', 'console', 'scripts']
    .flatMap((folder) => [
      folder,
      ...readdirSync(inCheckout(folder), { recursive: true }).map((name) => `${folder}/${name}`),
    ])
    .filter((name) => !name.endsWith('.test.ts'))
  const inputs = ['tsconfig.json', 'package-lock.json', ...sources]
  return Math.max(...inputs.map(modifiedMs)) > modifiedMs(BIN)
}

async function build() {
  const began = new Date()
  const staging = mkdtempSync(inCheckout('.build-'))
  process.on('exit', () => rmSync(staging, { recursive: true, force: true }))
  await Promise.all([bundle(join(staging, 'dist')), bundleConsole(join(staging, 'dist', 'console'))])
  chmodSync(join(staging, BIN), 0o755)
  utimesSync(join(staging, BIN), began, began)
  rmSync(inCheckout('dist'), { recursive: true, force: true })
  renameSync(join(staging, 'dist'), inCheckout('dist'))
}

if (!process.argv.includes('--if-stale') || isStale()) await build()
