import { z } from 'zod'
import { valueAt } from '../../../model/json.ts'
import { suggest } from '../../../model/suggest.ts'
import type { Section } from './section.ts'

type ConnectionType = 'kafka' | 'mongodb'

/** The file's named connections. Each is read only if it is used, so that its secrets need not exist. */
export class Connections {
  readonly #all: Section | undefined
  readonly #opened = new Map<string, Section | undefined>()

  constructor(root: Section) {
    this.#all = root.section(['connections'])
    this.#all?.dismiss(() => true, 'no "connectionName" names it')
  }

  /** The keys of the connection that a section names. */
  namedBy(user: Section, type: ConnectionType): Section | undefined {
    const name = user.value('connectionName', z.string())
    if (name === undefined || !this.#all) return undefined
    // One whose type is misspelt is opened, so that the fault is told where it stands.
    const other: ConnectionType = type === 'kafka' ? 'mongodb' : 'kafka'
    const names = this.#all.entries
      .filter(({ value }) => valueAt(value, ['type']) !== other)
      .map((entry) => entry.name)
    if (names.includes(name)) {
      if (!this.#opened.has(name))
        this.#opened.set(name, this.#all.section([name])?.configOf([type], type === 'kafka'))
      return this.#opened.get(name)
    }
    user.reading.report({
      path: user.find('connectionName')?.path ?? user.path,
      code: 'unknown-connection',
      cause: `there is no connection ${JSON.stringify(name)} with "type": "${type}".`,
      fix:
        names.length > 0 && !this.#all.find(name)
          ? suggest(name, names)
          : 'Name one of that type, or add one to "connections".',
    })
    return undefined
  }
}
