import { doubleQuote } from '../../../model/double-quote.ts'
import { isTopicFilter, matches } from '../../../mqtt/topic.ts'
import type { Page } from '../../../runtime/operation.ts'
import { filteredPage } from '../../../runtime/operation-parts.ts'
import { type Database, LIMIT } from '../../../storage/sqlite/database.ts'
import type { Statement } from '../../../storage/sqlite/driver.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import type { Table } from '../../catalog/table.ts'
import { badTopic } from '../../catalog/topics.ts'
import type { Engine } from '../../engine.ts'
import { FILTERED_SPAN, nameIn, pageOf } from './pages.ts'

export interface TopicQuery {
  readonly filter?: string | undefined
  readonly cursor?: string | undefined
}

/** A retained message keeps its topic listed when its records have gone. */
const TOPICS = `SELECT topic FROM mqtt_topic WHERE topic > ?1 UNION SELECT topic FROM _retained WHERE topic > ?1
  ORDER BY topic ${LIMIT}`

export function topicsPage(engine: Engine, { filter, cursor }: TopicQuery, limit: number): Promise<Page> {
  if (filter !== undefined && !isTopicFilter(filter)) throw badTopic(filter)
  const { database } = engine.file
  return engine.file.readDurably(() => {
    const span = filter === undefined ? limit : Math.max(limit, FILTERED_SPAN)
    const topics = database.all<[string]>(TOPICS, nameIn(cursor), span + 1).flat()
    const describer = new TopicDescriber(
      database,
      engine.registry.exactCatalog(),
      engine.options.clock.nowMs(),
    )
    const { items, last } = filteredPage(
      topics,
      (topic) => filter === undefined || matches(filter, topic),
      span,
      limit,
    )
    return pageOf(
      items.map((topic) => describer.describe(topic)),
      last,
    )
  })
}

class TopicDescriber {
  readonly #database: Database
  readonly #catalog: Catalog
  readonly #nowMs: number
  readonly #latest = new Map<Table, Statement>()

  constructor(database: Database, catalog: Catalog, nowMs: number) {
    this.#database = database
    this.#catalog = catalog
    this.#nowMs = nowMs
  }

  describe(topic: string): object {
    const mentions = `SELECT t.id, table_id FROM mqtt_topic t JOIN _mentions ON register = 'mqtt_topic' AND entry_id = t.id
      WHERE topic = ?`
    const holders = this.#database.all<[number, number]>(mentions, topic).flatMap(([topicId, tableId]) => {
      const table = this.#catalog.byId(tableId)
      const time = table && this.#latestIn(table, topicId)
      return time ? [{ name: table.name, time }] : []
    })
    const retained = 'SELECT 1 FROM _retained WHERE topic = ? AND (expires_ms IS NULL OR expires_ms > ?)'
    return {
      topic,
      tables: holders.map(({ name }) => name),
      latestAt:
        holders
          .map(({ time }) => time)
          .sort()
          .at(-1) ?? null,
      retained: this.#database.value(retained, topic, this.#nowMs) !== undefined,
    }
  }

  #latestIn(table: Table, topicId: number): string | undefined {
    const sql = `SELECT create_ts FROM ${doubleQuote(table.name)} WHERE mqtt_topic_id = ? ORDER BY id DESC LIMIT 1`
    const statement = this.#latest.get(table) ?? this.#database.prepare(sql)
    this.#latest.set(table, statement)
    return statement.all(topicId)[0]?.[0]
  }
}
