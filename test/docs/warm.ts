import { spawn } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Running } from '../support/workspace.ts'

const MAIN = fileURLToPath(new URL('warm-main.js', import.meta.url))

export interface Result {
  readonly status: number | null
  /** Both stdout and stderr. */
  readonly output: string
}

/** A process that does what `millrace` does, for one call after another. Most of a call's time would be its start. */
export class Warm {
  readonly process = new Running(
    spawn('sh', ['-c', 'exec "$0" "$1" 2>&1', process.execPath, MAIN], { env: {} }),
  )

  async call(args: readonly string[], env: NodeJS.ProcessEnv): Promise<Result> {
    this.process.stdout = ''
    this.process.child.stdin.write(`${JSON.stringify({ args, env })}\n`)
    await this.process.printed(/\0\d+\n/)
    const [output, status] = this.process.stdout.split('\0')
    return { status: Number(status), output }
  }
}
