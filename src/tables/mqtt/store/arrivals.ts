import type { Message, Publication } from '../../../mqtt/message.ts'
import type { Admitted, Origin } from '../../../mqtt/store.ts'
import type { Route } from '../../catalog/catalog.ts'
import { OVERFLOW_TABLE } from '../../catalog/names.ts'
import type { Automation } from '../../catalog/topics.ts'
import type { Engine } from '../../engine.ts'
import { PAYLOAD } from '../../records/fields.ts'
import { addFault } from '../../records/log.ts'
import type { Draft } from '../../steps/step.ts'
import { rowOf, withOutput, withRate } from './fields.ts'
import type { StoredRef } from './ref.ts'

export interface Arrival extends Admitted {
  readonly record: StoredRef
  readonly draft: Draft
  readonly publication: Publication
  readonly origin: Origin
}

/** Makes publications into records. */
export class Arrivals {
  readonly #engine: Engine
  readonly #automation: Automation
  /** By topic, the last admission that has yet to settle. */
  readonly #latest = new Map<string, Promise<Arrival>>()
  /** By topic, the tables that are being made. */
  readonly #opening = new Map<string, Promise<Route>>()
  #time: { readonly text: unknown; readonly ms: number } = { text: undefined, ms: 0 }
  #hasOverflowed = false

  constructor(engine: Engine, automation: Automation) {
    this.#engine = engine
    this.#automation = automation
  }

  /** Those of one topic settle in the order of the calls, also if its steps change meanwhile. */
  admit(publication: Publication, origin: Origin): Arrival | Promise<Arrival> {
    const { topic } = publication
    const route = this.#route(topic)
    const own =
      route instanceof Promise
        ? route.then((opened) => this.#prepare(opened, publication, origin))
        : this.#prepare(route, publication, origin)
    const earlier = this.#latest.size === 0 ? undefined : this.#latest.get(topic)
    if (!earlier && !(own instanceof Promise)) return own
    return holding(
      this.#latest,
      topic,
      Promise.allSettled([earlier, own]).then(() => own),
    )
  }

  /** Within a transaction. */
  append(arrivals: readonly Arrival[]): void {
    const { appender, catalog } = this.#engine
    const drafts = arrivals.map((arrival) =>
      catalog.byId(arrival.draft.tableId) ? arrival.draft : this.#rehouse(arrival),
    )
    const ids = appender.appendAll(drafts)
    for (let at = 0; at < arrivals.length; at++) {
      const { record } = arrivals[at] as Arrival
      record.tableId = (drafts[at] as Draft).tableId
      record.recordId = ids[at] as number
    }
  }

  #route(topic: string): Route | Promise<Route> {
    const opening = this.#opening.size === 0 ? undefined : this.#opening.get(topic)
    if (opening) return opening
    const route = this.#engine.intake.route(topic, this.#automation)
    return route instanceof Promise ? holding(this.#opening, topic, route) : route
  }

  #prepare(route: Route, publication: Publication, origin: Origin): Arrival | Promise<Arrival> {
    if (!route.binding && route.table.name === OVERFLOW_TABLE) this.#warnOfOverflow(publication.topic)
    const draft = draftOf(route, publication, origin)
    const transforming = this.#engine.intake.prepare(route, draft)
    return transforming
      ? transforming.then(() => this.#arrivalOf(route, draft, publication, origin))
      : this.#arrivalOf(route, draft, publication, origin)
  }

  #arrivalOf({ output, binding }: Route, draft: Draft, publication: Publication, origin: Origin): Arrival {
    const { topic, payload, qos, retain, properties } = publication
    const original: Message = { topic, payload, qos, retain, properties, receivedAtMs: this.#timeOf(draft) }
    const isOriginal = output.name === PAYLOAD
    const message = isOriginal ? original : withOutput(original, output, draft.row.get(output.name))
    const record = {
      tableId: draft.tableId,
      recordId: 0,
      topic: null,
      output: isOriginal ? null : output.name,
    }
    return { record, message: withRate(message, binding?.ratePerSecond), draft, publication, origin }
  }

  #timeOf({ row }: Draft): number {
    const text = row.get('create_ts')
    if (text !== this.#time.text) this.#time = { text, ms: Date.parse(text as string) }
    return this.#time.ms
  }

  /** Its table was deleted since it was admitted. It is about to be acknowledged, so it goes where its topic does now. */
  #rehouse({ draft, publication, origin }: Arrival): Draft {
    const route = this.#engine.topics.open(publication.topic, this.#automation)
    const moved = draftOf(route, publication, origin)
    moved.row.set('create_ts', draft.row.get('create_ts') as string)
    if (route.table.steps.length > 0)
      addFault(moved.row, {
        errorMessage:
          'the topic changed its table as the message arrived, so no step has run. Rerun the steps.',
      })
    return moved
  }

  #warnOfOverflow(topic: string): void {
    if (this.#hasOverflowed) return
    this.#hasOverflowed = true
    this.#engine.options.logger.warn(
      { topic },
      `The broker has made as many tables as mqtt.tablesMax allows (${this.#automation.tablesMax}), so new topics share the table ${OVERFLOW_TABLE}. Give them a table with "topics", or raise the limit.`,
    )
  }
}

function draftOf({ table }: Route, publication: Publication, origin: Origin): Draft {
  return {
    tableId: table.id,
    row: rowOf(publication, origin),
    topic: publication.topic,
    client: origin.clientId,
  }
}

/** Keeps a promise under its key until it settles, or a later one takes its place. */
function holding<Value>(
  held: Map<string, Promise<Value>>,
  key: string,
  promise: Promise<Value>,
): Promise<Value> {
  const release = (): unknown => held.get(key) === promise && held.delete(key)
  held.set(key, promise)
  promise.then(release, release)
  return promise
}
