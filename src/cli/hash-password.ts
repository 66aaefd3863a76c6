import { createInterface } from 'node:readline'
import { Writable } from 'node:stream'
import { MillraceError } from '../model/problem.ts'
import { hashPassword } from '../mqtt/access/passwords.ts'
import type { Terminal } from './terminal.ts'

/** The password is no argument, which other users of the machine could see. */
export async function printPasswordHash(terminal: Terminal): Promise<void> {
  const password = await firstLine(terminal)
  terminal.signal.throwIfAborted()
  if (!password) {
    const fix = 'Type it, or give it as the first line of standard input.'
    throw new MillraceError('usage', { code: 'no-password', cause: 'the password is empty.', fix })
  }
  await terminal.print([await hashPassword(password)])
}

async function firstLine(terminal: Terminal): Promise<string | undefined> {
  const { stdin: input } = process
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() })
  const lines = createInterface({ input, output: unseen, terminal: input.isTTY, signal: terminal.signal })
  lines.on('SIGINT', () => terminal.interrupt())
  if (input.isTTY) terminal.remark(['Type the password, which is not shown, and press Enter.'])
  try {
    for await (const line of lines) return line
    return undefined
  } finally {
    lines.close()
  }
}
