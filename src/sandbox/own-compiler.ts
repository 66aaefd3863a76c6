// esbuild works in one child process, which it never starts again. A text that crashes that process, or keeps it
// busy, would stop every script from loading. So one that comes in a request gets a process of its own.

import type { ChildProcess } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import type * as Esbuild from 'esbuild'
import { formatBytes } from '../model/bytes.ts'
import { messageOf } from '../model/problem.ts'
import type { Script } from './contract.ts'
import { ScriptError } from './script-error.ts'

export type Compiler = Pick<typeof Esbuild, 'build' | 'transform'>

/** A few lines can ask for any amount of memory, as an enum does whose every text is twice the one before. */
const LIMITS = { timeoutMs: 10_000, memoryBytes: 512 * 2 ** 20 }
const LOOK_MS = 20
const CRASHED = /^The service (was stopped|is no longer running)/

/** They take turns, so that the limit on memory holds for all together. */
let latest: Promise<unknown> = Promise.resolve()

/** Throws a `ScriptError` at `place` if the compiler gives up or meets a limit. */
export function withOwnCompiler(
  place: string,
  compile: (compiler: Compiler) => Promise<Script>,
  limits = LIMITS,
): Promise<Script> {
  const turn = latest.then(() => compileApart(place, compile, limits))
  latest = turn.catch(() => {})
  return turn
}

async function compileApart(
  place: string,
  compile: (compiler: Compiler) => Promise<Script>,
  { timeoutMs, memoryBytes }: typeof LIMITS,
): Promise<Script> {
  const esbuild = loadAnew()
  const child = start(esbuild)
  const tooComplex = (within = ''): ScriptError =>
    new ScriptError([], {
      code: 'script-syntax',
      place,
      cause: `This is too complex to compile${within}.`,
      fix: 'Shorten it, or nest it less deeply.',
    })
  let timer: NodeJS.Timeout | undefined
  let looks: NodeJS.Timeout | undefined
  try {
    return await new Promise<Script>((resolve, reject) => {
      timer = setTimeout(() => reject(tooComplex(` in ${timeoutMs / 1000} s`)), timeoutMs)
      looks = setInterval(() => {
        if (residentBytes(child) > memoryBytes)
          reject(tooComplex(` in ${formatBytes(memoryBytes)} of memory`))
      }, LOOK_MS)
      compile(esbuild).then(resolve, (error) => reject(CRASHED.test(messageOf(error)) ? tooComplex() : error))
    })
  } finally {
    clearTimeout(timer)
    clearInterval(looks)
    await esbuild.stop()
  }
}

/** esbuild keeps its process to itself, but Node announces each new one. */
function start(esbuild: typeof Esbuild): ChildProcess | undefined {
  let child: ChildProcess | undefined
  const note = (message: unknown): void => {
    child = (message as { process: ChildProcess }).process
  }
  subscribe('child_process', note)
  try {
    void esbuild.initialize({})
  } finally {
    unsubscribe('child_process', note)
  }
  return child
}

/** Only Linux tells. */
function residentBytes(child: ChildProcess | undefined): number {
  try {
    return (
      1024 * Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${child?.pid}/status`, 'latin1'))?.[1] ?? 0)
    )
  } catch {
    return 0
  }
}

/** Each copy of the module starts its own process. */
function loadAnew(): typeof Esbuild {
  const load = createRequire(import.meta.url)
  const path = load.resolve('esbuild')
  const shared = load.cache[path]
  delete load.cache[path]
  try {
    return load(path)
  } finally {
    if (shared) load.cache[path] = shared
    else delete load.cache[path]
  }
}
