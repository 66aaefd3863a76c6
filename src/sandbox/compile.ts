import { readFile, realpath } from 'node:fs/promises'
import { extname, resolve, sep } from 'node:path'
import type { BuildFailure, Loader, OnLoadResult, Plugin } from 'esbuild'
import { Decoder, hasStrayBytes } from '../formats/decoder.ts'
import { isFile } from '../formats/text-file.ts'
import { candidatesFor, NOT_TEXT, problemsOf, URL_IMPORT } from './compile-problems.ts'
import { confinement, discreet, type Edit, withoutSourceMap } from './confinement.ts'
import type { Script } from './contract.ts'
import { markLongNumbers } from './long-numbers.ts'
import { ScriptError, scriptName } from './script-error.ts'

/** The package itself needs Node. An import of its types may stay behind, and editors import this class from it. */
const OWN_PACKAGE = 'export const { ExactNumber } = globalThis'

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
export async function compileScript(path: string, folder: string, edit?: Edit): Promise<Script> {
  const entry = resolve(folder, path)
  const name = scriptName(path, folder)
  if (!isFile(entry)) {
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
  const realEntry = await realpath(entry)
  const sourceOf = (file: string): string | undefined =>
    edit && file === realEntry ? withoutSourceMap(edit.source) : undefined
  const { build } = edit?.compiler ?? (await import('esbuild'))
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
      plugins: [...(edit ? [confinement(realEntry, edit)] : []), reader(files, sourceOf)],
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
    throw new ScriptError(
      [...new Set([...files, ...sought])],
      ...problemsOf(edit ? discreet(errors) : errors, name),
    )
  }
}

/** Notes what is read, which a failed build does not tell, and reads files in the encodings of editors. */
function reader(files: Set<string>, sourceOf: (file: string) => string | undefined): Plugin {
  return {
    name: 'millrace',
    setup(build) {
      // esbuild would leave these for the engine to fetch.
      build.onResolve({ filter: /^(https?:)?\/\// }, () => ({ errors: [{ text: URL_IMPORT }] }))
      build.onResolve({ filter: /^millrace$/ }, ({ path }) => ({ path, namespace: 'sandbox' }))
      build.onLoad({ filter: /./, namespace: 'sandbox' }, () => ({ contents: OWN_PACKAGE }))
      build.onLoad({ filter: /./, namespace: 'file' }, async ({ path }) => {
        files.add(path)
        const loader = LOADERS[extname(path).toLowerCase()]
        if (!loader) return { errors: [{ text: `No loader is configured for ${path}` }] }
        const source = sourceOf(path)
        if (source !== undefined) return { contents: withoutStandIns(source), loader }
        // What cannot be read is left to esbuild, which has its own words for that, and for a package's empty stand-ins.
        const bytes = await readFile(path).catch(() => undefined)
        if (!bytes) return undefined
        const decoder = new Decoder('utf-8')
        const contents = decoder.push(bytes) + decoder.end()
        // Nobody can mend a package, whose stray bytes are mostly in its authors' names.
        const isOwn = !path.split(sep).includes('node_modules')
        if (decoder.damaged && isOwn) return notText(path, contents)
        if (loader === 'json') return holdsLongNumbers(contents) ? exactJson(contents) : { contents, loader }
        return { contents: isOwn ? withoutStandIns(contents) : contents, loader }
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

/** The bundle has stand-ins for two of Node's globals. An ES module that asks for them is told the truth. */
function withoutStandIns(code: string): string {
  if (!/^[ \t]*(import|export)\b|\bexport\s+default\b/m.test(code)) return code
  const askedFor = (name: string): boolean =>
    new RegExp(`\\btypeof[\\s(]+${name}\\b`).test(code) &&
    !new RegExp(`\\b(const|let|function|class|import)\\s+${name}\\b`).test(code)
  const names = ['require', 'global'].filter(askedFor)
  return names.length === 0 ? code : `${code}\n;var ${names}`
}

function notText(file: string, contents: string): OnLoadResult {
  const line = contents.split('\n').findIndex(hasStrayBytes) + 1
  return { errors: [{ text: NOT_TEXT, location: { file, line } }] }
}

/** A map names its sources by URL. */
function decodeSource(source: string): string {
  try {
    return decodeURIComponent(source)
  } catch {
    return source
  }
}
