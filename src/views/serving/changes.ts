// A start with no gap for a late reader: the end of the view's stream is noted first, then come the current
// documents, and then the stream from that end. Each document is so at least as new as that end.

import { messageText } from '../../model/message.ts'
import type { Item, Page } from '../../runtime/operation.ts'
import { badCursor } from '../../runtime/operation-parts.ts'
import type { ReadMessage, Streams } from '../../streams/streams.ts'
import type { StoredDocument } from '../documents.ts'
import { documentValue } from '../stored/document-row.ts'
import type { View } from '../view.ts'
import type { ServedView } from '../views.ts'
import { readCursor, writeCursor } from './cursor.ts'
import { versionOf, wholePayload } from './patch/payload.ts'

const DOCUMENTS_PER_BATCH = 500

interface Place {
  /** A cursor of the view's stream. */
  readonly stream: string
  /** The cursor of the documents: empty before the first, and undefined after the last. */
  readonly documents?: string | undefined
}

export class Changes {
  readonly #served: ServedView
  readonly #streams: Streams

  constructor(served: ServedView, streams: Streams) {
    this.#served = served
    this.#streams = streams
  }

  async page(cursor: string | undefined, limit: number): Promise<Page> {
    const place = await this.#placeOf(cursor)
    if (place.documents !== undefined) {
      const [items, next] = await this.#documents(place, limit)
      return { items: items.map(({ json }) => json), cursor: cursorOf(next), more: true }
    }
    const { view } = this.#served
    const page = await this.#streams.page(view.output, { cursor: place.stream, limit })
    const items = page.messages.map((message) => messageItem(message, view).json)
    return { items, cursor: cursorOf({ stream: page.cursor }), more: page.more }
  }

  async *flow(cursor: string | undefined, follow: boolean, signal?: AbortSignal): AsyncGenerator<Item[]> {
    const { view } = this.#served
    let place = await this.#placeOf(cursor)
    while (place.documents !== undefined && !signal?.aborted) {
      const [items, next] = await this.#documents(place, DOCUMENTS_PER_BATCH)
      if (items.length > 0) yield items
      place = next
    }
    for await (const messages of this.#streams.follow(view.output, { cursor: place.stream, follow, signal }))
      yield messages.map((message) => messageItem(message, view))
  }

  /** A reader that is cut off within a batch has it again, which does no harm. */
  async #documents(place: Place, limit: number): Promise<[Item[], next: Place]> {
    const { view, documents } = this.#served
    const page = await documents.page({ cursor: place.documents || undefined, limit })
    const next = { stream: place.stream, documents: page.cursor }
    const items = page.documents.map((document, index) => ({
      json: documentJson(document, view),
      cursor: cursorOf(index === page.documents.length - 1 ? next : place),
    }))
    return [items, next]
  }

  async #placeOf(cursor: string | undefined): Promise<Place> {
    if (!cursor) return { stream: await this.#streams.endCursor(this.#served.view.output), documents: '' }
    const [name, stream, documents] = readCursor(cursor)
    if (name !== CURSOR_MARK || stream === undefined) throw badCursor("a view's changes")
    return { stream, documents }
  }
}

/** Also keeps the cursor of an empty stream from being empty. */
const CURSOR_MARK = 'changes'

function cursorOf({ stream, documents }: Place): string {
  return writeCursor([CURSOR_MARK, stream, ...(documents === undefined ? [] : [documents])])
}

function documentJson({ head, key, text }: StoredDocument, view: View): string {
  const whole = view.mode === 'patch' ? wholePayload(versionOf(text)) : documentValue(text)
  return withHead(messageText({ key, payload: whole }), head, view)
}

function messageItem(message: ReadMessage, view: View): Item {
  const json = withHead(messageText(message), message.headers?.head, view)
  return { json, cursor: cursorOf({ stream: message.cursor }) }
}

/** The keys of several HEADs may be equal. */
function withHead(json: string, head: string | undefined, { heads }: View): string {
  return heads.length > 1 ? `{"head":${JSON.stringify(head ?? null)},${json.slice(1)}` : json
}
