import type { Table } from '../../sources/capture/database.ts'
import { labelOf, streamNameOf } from '../../sources/capture/rules.ts'
import { type Join, joinsIn, type Node } from './nesting.ts'

export interface Sketch {
  readonly type: string
  /** Of the database. It names the source and its connection. */
  readonly name: string
  readonly variable: string
  readonly tables: readonly Table[]
  readonly leftOut: readonly (readonly [table: Table, reason: string])[]
  readonly view: Node
}

const PLAIN_SCALAR = /^(?!(?:true|false|null|y|n|yes|no|on|off)$)[a-z_][\w.]*$/i

/** The project file below its first line, and the name of its view. */
export function projectText({ type, name, variable, tables, leftOut, view }: Sketch): {
  text: string
  view: string
} {
  const taken = new Set<string>()
  const streams = new Map(
    tables
      .toSorted((a, b) => Number(b.isAtHand) - Number(a.isAtHand))
      .map((table) => [table, unused([table.name, `${table.schema}_${table.name}`], taken)]),
  )
  const viewName = unused([`${streams.get(view.table)}360`], taken)
  const source = unused([name], new Set([viewName]))
  // With its children read first, each document is whole when it first appears.
  const joined = joinsIn(view)
    .map(({ table }) => table)
    .filter((table) => table !== view.table)
  const ordered = [...new Set([...joined, view.table, ...tables])]
  const entryOf = (table: Table): string => {
    const [label, stream] = [value(labelOf(table)), streams.get(table) as string]
    return stream === streamNameOf(table.name) ? label : `{ name: ${label}, to: ${value(stream)} }`
  }
  const joinLines = ({ joins }: Node, indent: string): string[] =>
    joins.length === 0 ? [] : [`${indent}join:`, ...joins.flatMap((join) => linesOf(join, `${indent}  `))]
  const linesOf = (join: Join, indent: string): string[] => {
    const stream = streams.get(join.table) as string
    const settings = [
      ...(stream === join.name ? [] : [`from: ${value(stream)}`]),
      `on: { ${join.on.map(([child, parent]) => `${key(child)}: ${value(parent)}`).join(', ')} }`,
      ...(join.one ? ['one: true'] : []),
    ]
    const head = `${indent}${key(join.name)}:`
    if (join.joins.length === 0) return [`${head} { ${settings.join(', ')} }`]
    return [head, ...settings.map((line) => `${indent}  ${line}`), ...joinLines(join, `${indent}  `)]
  }
  const lines = [
    'connections:',
    `  ${key(source)}: { type: ${type}, url: "\${${variable}}" }   # from .env`,
    '',
    'sources:',
    `  ${key(source)}:`,
    `    type: ${type}`,
    `    connection: ${value(source)}`,
    '    tables:   # each gives a stream of its name',
    ...ordered.map((table) => `      - ${entryOf(table)}`),
    ...leftOut.map(([table, reason]) => `      # ${JSON.stringify(labelOf(table))} is left out: ${reason}`),
    '',
    'views:',
    `  ${key(viewName)}:   # one document for each row; in "on", the joined table's column comes first`,
    `    from: ${value(streams.get(view.table) as string)}`,
    ...joinLines(view, '    '),
  ]
  return { text: `${lines.join('\n')}\n`, view: viewName }
}

/** Takes the first free one of these names, or numbers the last. */
function unused(wanted: readonly string[], taken: Set<string>): string {
  const names = wanted.map((name) => streamNameOf(name).slice(0, 190))
  let name = names.find((each) => !taken.has(each))
  for (let number = 2; name === undefined || taken.has(name); number++) name = `${names.at(-1)}_${number}`
  taken.add(name)
  return name
}

function key(text: string): string {
  return PLAIN_SCALAR.test(text) ? text : JSON.stringify(text)
}

/** Unlike a key, a value is searched for variables. */
function value(text: string): string {
  return key(text.replaceAll('${', () => '$${'))
}
