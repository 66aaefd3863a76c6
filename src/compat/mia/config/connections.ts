import { z } from 'zod'
import { valueAt } from '../../../model/json.ts'
import { suggest } from '../../../model/suggest.ts'
import { Section } from './section.ts'

type ConnectionType = 'kafka' | 'mongodb'

/** The file's named connections. Each is read only if it is used, so that its secrets need not exist. */
export class Connections {
  readonly #all: Section | undefined
  readonly #opened = new Map<string, Section | undefined>()
  readonly #isLenient: boolean

  /** A lenient file may lack connections, and a section of it that names none gets the first of its type. */
  constructor(root: Section, { isLenient = false } = {}) {
    const isAbsent = isLenient && !root.find('connections')
    this.#isLenient = isLenient
    this.#all = isAbsent ? Section.of(root.reading, ['connections'], {}) : root.section(['connections'])
    this.#all?.dismiss(() => true, 'no "connectionName" names it')
  }

  has(type: ConnectionType): boolean {
    return this.#namesOf(type).length > 0
  }

  /** The keys of the connection that a section names. */
  namedBy(user: Section, type: ConnectionType): Section | undefined {
    const names = this.#namesOf(type)
    const usual = this.#isLenient && !user.find('connectionName') ? names[0] : undefined
    const name = usual ?? user.value('connectionName', z.string())
    if (name === undefined || !this.#all) return undefined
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

  /** One whose type is misspelt is among them, so that it is opened and the fault is told where it stands. */
  #namesOf(type: ConnectionType): string[] {
    const other: ConnectionType = type === 'kafka' ? 'mongodb' : 'kafka'
    const entries = this.#all?.entries ?? []
    return entries.filter(({ value }) => valueAt(value, ['type']) !== other).map(({ name }) => name)
  }
}
