// Joins the source into few files, since Node spends most of a command's start on finding and linking modules.
// What the source loads with `import()` stays in files of its own.

import { readdirSync, writeFileSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { build } from 'esbuild'
import { inCheckout } from './checkout.js'
import { licencesOf } from './licences.js'
import { trunkPlugin } from './trunk-plugin.js'

/** Each is scores of ES modules. The other dependencies load from node_modules, where users can update them. */
const BUNDLED = ['zod', 'yaml', '@platformatic/kafka']

/** Bundled CommonJS asks for Node's own modules with `require`. */
const REQUIRE = `import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`

/** @param {string} outdir */
export async function bundle(outdir) {
  const names = readdirSync(inCheckout('src'), { recursive: true })
  const sources = names.map((name) => `src/${name.replaceAll(sep, '/')}`)
  const { metafile } = await build({
    absWorkingDir: inCheckout(),
    entryPoints: {
      index: 'src/index.ts',
      'cli/main': 'src/cli/main.ts',
      internals: 'scripts/internals.js',
      ...threadEntries(sources),
    },
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    banner: { js: REQUIRE },
    // Its main entry reads a file beside itself.
    alias: { '@platformatic/wasm-utils': '@platformatic/wasm-utils/bundled' },
    plugins: [trunkPlugin(sources), dependencies],
    metafile: true,
  })
  writeFileSync(join(outdir, 'LICENSES.txt'), licencesOf(metafile))
}

/**
 * A thread or a process starts from a `*-main.ts`, which its starter looks for beside itself.
 * @param {string[]} sources
 */
function threadEntries(sources) {
  const mains = sources.filter((path) => path.endsWith('-main.ts'))
  return Object.fromEntries(mains.map((path) => [`chunks/${basename(path, '.ts')}`, path]))
}

/** @type {import('esbuild').Plugin} */
const dependencies = {
  name: 'dependencies',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.]/ }, ({ path, importer, kind }) => {
      const isOurs = kind !== 'entry-point' && !importer.includes('node_modules')
      return isOurs && !BUNDLED.includes(path) ? { path, external: true } : undefined
    })
    // The Kafka library does not say that its parts are independent. Its clients and their dependencies are not used.
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      /@platformatic.kafka/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    )
    // Half of zod is translations.
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: `export { default as en } from './en.js'`,
    }))
  },
}
