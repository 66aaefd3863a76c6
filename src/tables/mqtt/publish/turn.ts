import type { Message } from '../../../model/message.ts'
import type { StreamDefinition } from '../../../model/stream.ts'
import type { MessageProperties } from '../../../mqtt/message.ts'
import { breathe } from '../../../runtime/breathe.ts'
import { type Route, routeTo } from '../../catalog/catalog.ts'
import type { Retention, Table } from '../../catalog/table.ts'
import type { Engine } from '../../engine.ts'
import type { Draft } from '../../steps/step.ts'
import { rowOf } from '../store/fields.ts'
import { Holdings } from './holdings.ts'
import { type Mark, writeMark } from './mark.ts'
import { identityOf, recordOf } from './news.ts'
import type { Publisher } from './publisher.ts'
import { Unpublishable } from './template.ts'

export interface TurnParts {
  readonly publisher: Publisher
  readonly stream: StreamDefinition
  readonly engine: Engine
  /** For a table of its own. */
  readonly retention: Retention
  /** Whether a record in the table would come back to the publisher's stream. */
  loops(table: Table): boolean
}

interface Posting {
  readonly topic: string
  /** Null clears a retained message. */
  readonly record: string | null
  /** Undefined for the publisher's own table. */
  readonly route: Route | undefined
}

const JSON_PROPERTIES: MessageProperties = { payloadFormat: 1, contentType: 'application/json' }

/** The MQTT messages for some of a stream's messages, which are stored together. */
export class Turn {
  readonly #parts: TurnParts
  readonly #holdings: Holdings
  readonly #postings: Posting[] = []
  readonly #tableId: number | undefined

  constructor(parts: TurnParts, { tableId }: Mark) {
    this.#parts = parts
    this.#holdings = new Holdings(parts.engine.file.database, parts.publisher.name)
    this.#tableId = tableId
  }

  /** How many MQTT messages it has. */
  get size(): number {
    return this.#postings.length
  }

  /** Gives the reason if the message cannot be published. */
  add(message: Message): string | undefined {
    const { publisher, stream } = this.#parts
    try {
      const record = recordOf(message, stream)
      if (record === undefined) return undefined
      const posting =
        record === null ? undefined : this.#posting(publisher.template.fill(record, message.key), record)
      if (posting) this.#refuseLoop(posting)
      const left = publisher.retain ? this.#holdings.move(identityOf(message), posting?.topic) : undefined
      if (left !== undefined) this.#postings.push(this.#clearing(left))
      if (posting) this.#postings.push(posting)
      return undefined
    } catch (error) {
      if (error instanceof Unpublishable) return error.message
      throw error
    }
  }

  /** Stores the records and the mark, all or none. */
  async store(mark: Mark): Promise<void> {
    const { engine, publisher } = this.#parts
    const own = this.#postings.some(({ route }) => !route) ? await this.#ownTable() : undefined
    const drafts = await this.#prepare(own)
    const stored = { ...mark, tableId: own?.id ?? mark.tableId }
    await engine.file.write(() => {
      for (const draft of drafts)
        if (engine.appender.announce(draft) === undefined)
          throw new Error(`The table for the topic ${draft.topic} was deleted as it was being written to.`)
      this.#holdings.save()
      writeMark(engine.file.database, publisher.name, stored)
    })
  }

  /** A table that the broker made for a client's message does not take the publisher's. */
  #posting(topic: string, record: string | null): Posting {
    const route = this.#parts.engine.catalog.route(topic)
    return {
      topic,
      record,
      route: route?.table.definition.isAutomatic && route.binding?.isAutomatic ? undefined : route,
    }
  }

  #clearing(topic: string): Posting {
    const posting = this.#posting(topic, null)
    return posting.route && this.#parts.loops(posting.route.table)
      ? { ...posting, route: undefined }
      : posting
  }

  /** `check` refuses the cycles of the project file. The API can make others. */
  #refuseLoop({ topic, route }: Posting): void {
    const table = route?.table ?? this.#findOwnTable()
    if (!table || !this.#parts.loops(table)) return
    throw new Unpublishable(
      `The topic ${JSON.stringify(topic)} goes to the table "${table.name}", which leads back to the stream "${this.#parts.stream.name}". Give the topic another table.`,
    )
  }

  #findOwnTable(): Table | undefined {
    const { engine, publisher } = this.#parts
    const known = this.#tableId === undefined ? undefined : engine.catalog.byId(this.#tableId)
    return known ?? engine.catalog.target(publisher.table)
  }

  async #ownTable(): Promise<Table> {
    const { engine, publisher, retention } = this.#parts
    const open = (): Table => this.#findOwnTable() ?? engine.editor.create(publisher.table, { retention })
    return this.#findOwnTable() ?? engine.file.write(open)
  }

  async #prepare(own: Table | undefined): Promise<Draft[]> {
    const { engine, publisher } = this.#parts
    const { qos, retain } = publisher
    const drafts: Draft[] = []
    const preparing: (Promise<void> | undefined)[] = []
    for (const { topic, record, route = routeTo(own as Table) } of this.#postings) {
      const properties = record === null ? {} : JSON_PROPERTIES
      const row = rowOf({ topic, payload: Buffer.from(record ?? ''), qos, retain, properties })
      const draft = { tableId: route.table.id, row, topic }
      drafts.push(draft)
      preparing.push(engine.intake.prepare(route, draft))
      await breathe()
    }
    await Promise.all(preparing)
    return drafts
  }
}
