// esbuild makes a chunk for each set of entry points that share code, which cuts what every command needs into
// over a hundred files. Here each part that is loaded with `import()` also imports all of that, so it stays whole.

import { dirname, join, relative } from 'node:path'
import { inCheckout } from './checkout.js'

/** With what they import, this is the trunk: the code that is loaded to open any project. */
const ROOTS = /^src\/project\/(load|project)\.ts$|feature\.ts$/

/** These load where no project is open. */
const APART = /^src\/(cli\/(run-thread|hash-password)|tables\/sql\/querier)\.ts$/

/**
 * @param {string[]} sources The paths of all files in src/, from the checkout.
 * @returns {import('esbuild').Plugin}
 */
export function trunkPlugin(sources) {
  const trunk = sources.filter((path) => ROOTS.test(path)).map((path) => `import './${path}'`)
  return {
    name: 'trunk',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\..*\.ts$/ }, ({ path, importer, kind }) => {
        const source = relative(inCheckout(), join(dirname(importer), path)).replaceAll('\\', '/')
        return kind === 'dynamic-import' && !APART.test(source)
          ? { path: source, namespace: 'branch' }
          : undefined
      })
      onLoad({ filter: /./, namespace: 'branch' }, ({ path }) => ({
        contents: [...trunk, `export * from './${path}'`].join('\n'),
        resolveDir: inCheckout(),
      }))
    },
  }
}
