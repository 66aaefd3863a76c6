// Adds the library's declarations to dist/, unless it has them. They take ten times as long as the build.
// `tsc` would write those of every file. A user's compiler reaches about one in eight, and only these are written.

import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { inCheckout } from './checkout.js'

/** npm runs `prepare` for `npm ci` and `npx millrace` too, where no other program imports the library. */
const isForCheckout = ['ci', 'exec'].includes(process.env.npm_command ?? '')

/** @param {string} outDir */
async function declare(outDir) {
  const { default: ts } = await import('typescript')
  // `npm run typecheck` checks the types.
  const overrides = { outDir, noCheck: true, declaration: true, composite: false, tsBuildInfoFile: undefined }
  const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(
    inCheckout('tsconfig.json'),
    overrides,
    ts.sys,
  )
  const program = ts.createProgram(fileNames, options)
  const host = ts.createCompilerHost(options)

  const reached = new Set([inCheckout('src', 'index.ts')])
  for (const path of reached) {
    const source = program.getSourceFile(path)
    if (!source) throw new Error(`A declaration imports ${path}, which is not a part of the source.`)
    const { diagnostics } = program.emit(source, (name, text) => {
      ts.sys.writeFile(name, text)
      for (const { fileName } of ts.preProcessFile(text).importedFiles)
        if (fileName.startsWith('.')) reached.add(resolve(dirname(path), fileName.replace(/\.js$/, '.ts')))
    })
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, host))
  }
}

if (!isForCheckout && !existsSync(inCheckout('dist', 'index.d.ts'))) {
  const staging = mkdtempSync(inCheckout('.build-'))
  process.on('exit', () => rmSync(staging, { recursive: true, force: true }))
  await declare(staging)
  cpSync(staging, inCheckout('dist'), { recursive: true })
}
