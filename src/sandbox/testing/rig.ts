import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { compileScript } from '../compile.ts'
import type { Harness, Host, Outcome, Sandbox, SandboxLimits, Script } from '../contract.ts'
import { openSandbox } from '../sandbox.ts'

export type Files = Record<string, string | Buffer>

export const LIMITS: SandboxLimits = { timeoutMs: 20_000, memoryBytes: 16 * 2 ** 20, outputBytes: 2 ** 20 }
export const UNHURRIED = { forMs: Number.POSITIVE_INFINITY }

export async function inFolder<T>(files: Files, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'millrace script é-')))
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), content)
    }
    return await use(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

/** The first file is the script. */
export function compiled(files: Files): Promise<Script> {
  return inFolder(files, (folder) => compileScript(Object.keys(files)[0] as string, folder))
}

/** The script takes the input as text, and the kit. What it gives is written as JSON, unless it is text. */
const harness: Harness<null> = (kit) => (main, input) => {
  const write = (value: unknown): string => (typeof value === 'string' ? value : `${kit.stringify(value)}`)
  const result = main(input, kit)
  return result instanceof Promise ? result.then(write) : write(result)
}

export interface Rig {
  readonly sandbox: Sandbox
  /** What the console wrote, each after its level. */
  readonly lines: string[]
  run(inputs: string[], ask?: Host['ask']): Promise<Outcome[]>
}

export async function openRig(source: string | Files, limits: Partial<SandboxLimits> = {}): Promise<Rig> {
  const lines: string[] = []
  const writer = (level: string) => (_: unknown, text: string) => void lines.push(`${level} ${text}`)
  const sandbox = await openSandbox({
    script: await compiled(typeof source === 'string' ? { 'main.js': source } : source),
    harness,
    setUp: null,
    limits: { ...LIMITS, ...limits },
    logger: { info: writer('info'), warn: writer('warn'), error: writer('error') },
  })
  async function run(inputs: string[], ask: Host['ask'] = async (request) => request): Promise<Outcome[]> {
    const outcomes: Outcome[] = []
    const done: Host['done'] = (outcome, index) => {
      if (outcomes.push(outcome) !== index + 1) throw new Error(`Outcome ${index} came out of turn`)
    }
    await sandbox.run(inputs, { ask, done }, UNHURRIED)
    return outcomes
  }
  return { sandbox, lines, run }
}
