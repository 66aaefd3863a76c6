import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const WITNESS = fileURLToPath(new URL('../tools/witness.cjs', import.meta.url))

/** script-error.js is only the class of an error, which every project loads. */
const OF_SANDBOX = /\/dist\/sandbox\/(?!script-error\.js$)|\/node_modules\/.*(quickjs|esbuild)/
const STAGE = /\/dist\/processors\/worker\.js$/m

/**
 * What the processes that ran in a folder with `WITNESS` have used of the sandbox, since this was last asked.
 * @param {string} folder
 * @returns {{ modules: string[], threads: string[] }}
 */
export function sandboxUseIn(folder) {
  const file = join(folder, 'witness.txt')
  const text = readFileSync(file, 'utf8')
  rmSync(file)
  if (!STAGE.test(text)) throw new Error('The witness has not seen the thread that runs the processors.')
  const used = text.split('\n').filter((line) => OF_SANDBOX.test(line))
  const all = (kind) => used.flatMap((line) => (line.startsWith(kind) ? line.slice(kind.length) : []))
  return { modules: all('module '), threads: all('thread ') }
}
