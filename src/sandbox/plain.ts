// A plain script has no imports or exports. Its statements run anew for each call, and are not in strict mode.

import { readFile } from 'node:fs/promises'
import { extname, resolve } from 'node:path'
import type { Message, TransformFailure } from 'esbuild'
import { Decoder } from '../formats/decoder.ts'
import { compileScript } from './compile.ts'
import { problemsOf } from './compile-problems.ts'
import type { Edit } from './confinement.ts'
import type { Script } from './contract.ts'
import type { Compiler } from './own-compiler.ts'
import { ScriptError, scriptName } from './script-error.ts'

/** esbuild has no other way to tell a module from a script, short of a build that may read files. */
const PROBE = '\n;return'
const PROBE_REFUSED = 'Top-level return cannot be used inside an ECMAScript module'
const COMMON_JS = /^[ \t]*module\.exports\s*=/m

/** Reads no file. Throws a `ScriptError`, also for a module. */
export async function compilePlain(text: string, name: string, compiler?: Compiler): Promise<Script> {
  if (!(await isModule(text, 'js', compiler))) return plain(text, name, 'js', [], compiler)
  throw new ScriptError([], {
    code: 'script-import',
    place: name,
    cause: 'This code cannot use import, export or a top-level await.',
    fix: 'Write plain statements, or use a file of the project.',
  })
}

/** Like `compileScript`, for a file that may also be a plain script. */
export async function compileEither(path: string, folder: string, edit?: Edit): Promise<Script> {
  const file = resolve(folder, path)
  const loader = extname(file).slice(1).toLowerCase()
  if (loader !== 'js' && loader !== 'ts') return compileScript(path, folder, edit)
  const text = edit?.source ?? (await textOf(file))
  if (text === undefined || COMMON_JS.test(text) || (await isModule(text, loader, edit?.compiler)))
    return compileScript(path, folder, edit)
  return plain(text, scriptName(path, folder), loader, [file], edit?.compiler)
}

/** Undefined where `compileScript` will say what is wrong. */
export async function textOf(file: string): Promise<string | undefined> {
  const bytes = await readFile(file).catch(() => undefined)
  if (!bytes) return undefined
  const decoder = new Decoder('utf-8')
  const text = decoder.push(bytes) + decoder.end()
  return decoder.damaged ? undefined : text
}

async function isModule(text: string, loader: 'js' | 'ts', compiler?: Compiler): Promise<boolean> {
  const { transform } = compiler ?? (await import('esbuild'))
  return transform(text + PROBE, { loader, logLevel: 'silent' }).then(
    () => false,
    (error) => errorsOf(error).some((message) => message.text === PROBE_REFUSED),
  )
}

async function plain(
  text: string,
  name: string,
  loader: 'js' | 'ts',
  files: string[],
  compiler?: Compiler,
): Promise<Script> {
  const { transform } = compiler ?? (await import('esbuild'))
  try {
    const { code, map } = await transform(text, {
      loader,
      sourcefile: name,
      target: 'es2023',
      banner: '({ default: function () {',
      footer: '} })',
      sourcemap: 'external',
      sourcesContent: false,
      legalComments: 'none',
      logLevel: 'silent',
    })
    const sourceMap = JSON.stringify({ ...JSON.parse(map), sources: [name] })
    return { name, code, sourceMap, files, isPlain: true }
  } catch (error) {
    throw new ScriptError(files, ...problemsOf(errorsOf(error), name))
  }
}

function errorsOf(error: unknown): Message[] {
  const { errors } = error as Partial<TransformFailure>
  if (!errors) throw error
  return errors
}
