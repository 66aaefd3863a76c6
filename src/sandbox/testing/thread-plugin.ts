import { createHash, randomUUID } from 'node:crypto'
import { mkdir, rename, writeFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import type { Plugin } from 'vitest/config'

/** The files that start a thread or a process, each with the entry beside it. */
const STARTERS = [
  ['/src/sandbox/thread.ts', 'thread-main'],
  ['/src/tables/sql/query-process.ts', 'process-main'],
] as const
const CACHE = new URL('../../../node_modules/.cache/millrace/', import.meta.url)

/** Node cannot start a thread or a process from TypeScript. So under Vitest they start from a bundle of the source. */
export const sandboxThread: Plugin = {
  name: 'sandbox-thread',
  enforce: 'pre',
  async transform(code, id) {
    const [, entry] = STARTERS.find(([starter]) => id.endsWith(starter)) ?? []
    if (!entry) return undefined
    const { outputFiles } = await build({
      entryPoints: [id.replace(/[^/]+$/, `${entry}.ts`)],
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
    })
    const text = outputFiles[0]?.text ?? ''
    const bundle = new URL(`${createHash('sha1').update(text).digest('hex')}.mjs`, CACHE)
    // Another run of the tests may be reading the same bundle.
    const draft = `${fileURLToPath(bundle)}.${randomUUID()}`
    await mkdir(CACHE, { recursive: true })
    await writeFile(draft, text)
    await rename(draft, bundle)
    return { code: code.replace(`'./${entry}.js'`, JSON.stringify(bundle.href)), map: null }
  },
}
