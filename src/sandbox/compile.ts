import { readFile, realpath, stat } from 'node:fs/promises'
import { extname, relative, resolve, sep } from 'node:path'
import type { BuildFailure, Loader, OnLoadResult, Plugin } from 'esbuild'
import { candidatesFor, problemOf, URL_IMPORT } from './compile-problems.ts'
import type { Script } from './contract.ts'
import { markLongNumbers } from './long-numbers.ts'
import { ScriptError } from './script-error.ts'

const PROBLEMS_MAX = 10

const LOADERS: Record<string, Loader> = {
  '.js': 'js',
  '.mjs': 'js',
  '.cjs': 'js',
  '.ts': 'ts',
  '.mts': 'ts',
  '.cts': 'ts',
  '.json': 'json',
}

/** Bundles a module with all that it imports. `path` is absolute, or begins at `folder`, as places in errors do. */
export async function compileScript(path: string, folder: string): Promise<Script> {
  const entry = resolve(folder, path)
  const name = relative(folder, entry).replaceAll(sep, '/')
  if (!(await stat(entry).catch(() => undefined))?.isFile()) {
    const fix = "Make the file, or correct its path, which begins at the project's folder."
    throw new ScriptError([entry], {
      code: 'script-missing',
      place: name,
      cause: 'There is no such file.',
      fix,
    })
  }
  // esbuild follows links, so places are short only from the real folder.
  const root = await realpath(folder)
  const files = new Set([entry])
  const { build } = await import('esbuild')
  try {
    const { outputFiles } = await build({
      entryPoints: [entry],
      absWorkingDir: root,
      outfile: 'bundle.js',
      write: false,
      bundle: true,
      format: 'esm',
      target: 'es2023',
      // Packages then give the builds that do without Node.
      platform: 'browser',
      define: { 'process.env.NODE_ENV': '"production"', global: 'globalThis' },
      sourcemap: 'external',
      sourcesContent: false,
      legalComments: 'none',
      logLevel: 'silent',
      plugins: [reader(files)],
    })
    const output = (suffix: string): string =>
      outputFiles.find((file) => file.path.endsWith(suffix))?.text ?? ''
    const map = JSON.parse(output('.js.map'))
    const sourceMap = JSON.stringify({ ...map, sources: map.sources.map(decodeSource) })
    return { name, code: output('.js'), sourceMap, files: [...files] }
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>
    if (!errors) throw error
    const sought = errors.flatMap((message) => candidatesFor(message, root))
    const problems = errors.slice(0, PROBLEMS_MAX).map((message) => problemOf(message, name))
    throw new ScriptError([...new Set([...files, ...sought])], ...problems)
  }
}

/** Notes what is read, which a failed build does not tell, and reads files in the encodings of editors. */
function reader(files: Set<string>): Plugin {
  return {
    name: 'millrace',
    setup(build) {
      // esbuild would leave these for the engine to fetch.
      build.onResolve({ filter: /^(https?:)?\/\// }, () => ({ errors: [{ text: URL_IMPORT }] }))
      build.onLoad({ filter: /./, namespace: 'file' }, async ({ path }) => {
        files.add(path)
        const loader = LOADERS[extname(path).toLowerCase()]
        if (!loader) return { errors: [{ text: `No loader is configured for ${path}` }] }
        // What cannot be read is left to esbuild, which has its own words for that, and for a package's empty stand-ins.
        const bytes = await readFile(path).catch(() => undefined)
        if (!bytes) return undefined
        const contents = decode(bytes)
        return loader === 'json' && holdsLongNumbers(contents) ? exactJson(contents) : { contents, loader }
      })
    },
  }
}

/** Text that is not JSON is left to esbuild, which tells the place. */
function holdsLongNumbers(json: string): boolean {
  try {
    JSON.parse(json)
    return markLongNumbers(json, '') !== undefined
  } catch {
    return false
  }
}

/** As literals the numbers would be rounded, while the sandbox's `JSON.parse` keeps them. */
function exactJson(json: string): OnLoadResult {
  return { contents: `module.exports = JSON.parse(${JSON.stringify(json)})`, loader: 'js' }
}

function decode(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2)
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes)
}

/** A map names its sources by URL. */
function decodeSource(source: string): string {
  try {
    return decodeURIComponent(source)
  } catch {
    return source
  }
}
