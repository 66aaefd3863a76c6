// Holds what the pages write after `millrace` to the definitions of the commands, and runs none of them.

import { type Command, CommanderError } from 'commander'
import { programFor } from '../../src/cli/program.ts'
import type { Terminal } from '../../src/cli/terminal.ts'
import { OPERATIONS } from '../../src/project/features.ts'

const TOKEN = /(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"|;&<>()])+|\S/g

const names = Object.values(OPERATIONS).flatMap(({ command }) => command.usage.split(' '))
const program = disarmed(await programFor(names, {} as Terminal, () => {}))

/** The arguments of each call of `millrace` in a line of shell. */
export function callsIn(line: string): string[][] {
  // There it is the name of an image.
  if (line.startsWith('docker ')) return []
  const calls: string[][] = []
  let open: string[] | undefined
  for (const token of line.replaceAll('\\\n', '').match(TOKEN) ?? []) {
    if (token.startsWith('#')) break
    if (/^[|;&<>()]$/.test(token)) open = undefined
    else if (open) open.push(token.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/g, '$1$2'))
    else if (token === 'millrace') {
      open = []
      calls.push(open)
    }
  }
  return line.startsWith('xargs ') ? calls.map((args) => [...args, 'ITEM']) : calls
}

/** What the command would say against a whole call. */
export async function refusalOf(args: readonly string[]): Promise<string | undefined> {
  try {
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error
    if (error.exitCode !== 0) return error.message
  }
}

/** A sentence may leave arguments out, and write `NAME`, `[…]` and `…`. Its command and its options must exist. */
export function faultOfMention(mention: string): string | undefined {
  const words = (mention.match(TOKEN) ?? []).slice(1).map((word) => word.replace(/^\[|\]$/g, ''))
  let command = program
  for (const word of words) {
    if (!/^[a-z][a-z-]*$/.test(word) || command.commands.length === 0) break
    const verb = command.commands.find((each) => each.name() === word)
    if (!verb) return `${command.name()} has no command ${word}`
    command = verb
  }
  const flags = [command, program].flatMap(({ options }) =>
    options.flatMap(({ short, long }) => [short, long]),
  )
  const unknown = words.find((word) => /^--?[a-z]/.test(word) && word !== '--help' && !flags.includes(word))
  return unknown && `${command.name()} has no option ${unknown}`
}

export function isCommand(word: string): boolean {
  return program.commands.some((command) => command.name() === word)
}

function disarmed(command: Command): Command {
  command.configureOutput({ writeOut() {}, writeErr() {} })
  command.commands.forEach(disarmed)
  return command.parent ? command.action(() => {}) : command
}
