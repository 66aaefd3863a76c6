import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { sourcesOf } from '../tools/sources.js'

export const WITNESS = fileURLToPath(new URL('../tools/witness.cjs', import.meta.url))

/** script-error.ts only describes errors, and every project loads it. */
const OF_SANDBOX =
  /^\/src\/sandbox\/(?!script-error\.ts$)|\/thread-main\.js$|\/node_modules\/.*(quickjs|esbuild)/
const STAGE = '/src/processors/worker.ts'

/**
 * What the processes that ran in a folder with `WITNESS` have used of the sandbox, since this was last asked.
 * @param {string} folder
 * @returns {{ modules: string[], threads: string[] }}
 */
export function sandboxUseIn(folder) {
  const file = join(folder, 'witness.txt')
  const text = readFileSync(file, 'utf8')
  rmSync(file)
  const all = (kind) => text.match(new RegExp(`(?<=^${kind} ).*`, 'gm')) ?? []
  const modules = all('module').flatMap(sourcesOf)
  if (!modules.includes(STAGE))
    throw new Error('The witness has not seen the thread that runs the processors.')
  const used = (names) => names.filter((name) => OF_SANDBOX.test(name))
  return { modules: used(modules), threads: used(all('thread')) }
}
