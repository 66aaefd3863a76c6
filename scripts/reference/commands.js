// The page of commands, from the program that parses them.

import { OPERATIONS, programFor } from '../../dist/internals.js'
import { code, page, sentence, table } from './markdown.js'

export async function commandsPage() {
  const program = await programFor(
    Object.values(OPERATIONS).flatMap(({ command }) => command.usage.split(' ')),
  )
  return page('Commands', [
    'Every command, as `--help` gives it. [Commands](../commands.md) has what they share, and leads to the page of each. These options go with all of them, before or after:',
    partsOf(program),
    ...program.commands.flatMap((command) => sectionsOf(command, [])),
  ])
}

/** The words that call an operation, such as `journey show`. */
export function wordsOf({ command }) {
  return command.usage.replace(/ [<[].*/, '')
}

function sectionsOf(command, before) {
  const words = [...before, command.name()]
  const [method, operation] =
    Object.entries(OPERATIONS).find(([, each]) => wordsOf(each) === words.join(' ')) ?? []
  const twins = operation
    ? ` Over HTTP it is ${code(`${operation.route.method} ${operation.route.path}`)}, and in the library ${code(method)}.`
    : ''
  const usage = ['millrace', ...words, ...command.registeredArguments.map(termOf)].join(' ')
  const parts = partsOf(command)
  return [
    `${'#'.repeat(words.length + 1)} ${code(words.join(' '))}`,
    `${code(usage)}: ${sentence(command.description())}${twins}`,
    ...(parts ? [parts] : []),
    ...command.commands.flatMap((verb) => sectionsOf(verb, words)),
  ]
}

function partsOf({ registeredArguments, options }) {
  const rows = [
    ...registeredArguments
      .filter(({ description }) => description)
      .map((argument) => [code(termOf(argument)), sentence(argument.description)]),
    ...options.map(({ flags, description, argChoices, mandatory }) => {
      const choices = argChoices ? ` One of ${argChoices.map(code).join(', ')}.` : ''
      return [code(flags), `${sentence(description)}${choices}${mandatory ? ' Required.' : ''}`]
    }),
  ]
  return rows.length > 0 ? table(['argument or option', 'meaning'], rows) : undefined
}

function termOf(argument) {
  const name = argument.name() + (argument.variadic ? '...' : '')
  return argument.required ? `<${name}>` : `[${name}]`
}
