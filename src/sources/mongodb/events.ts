import { BSONType } from 'mongodb'
import { type Element, fieldsOf, stringOf } from './elements.ts'
import { type ClusterTime, secondsOf } from './position.ts'

/** A change event, with its documents still raw. */
export interface ChangeEvent {
  /** Such as `insert` or `drop`. */
  readonly operation: string
  /** All events of a transaction have the same. */
  readonly time: ClusterTime
  readonly wallMs: number
  readonly collection: string | undefined
  /** The new name in a rename, unless that is in another database. */
  readonly target: string | undefined
  readonly id: Element | undefined
  readonly before: Element | undefined
  readonly after: Element | undefined
  /** A delete that may be half of a move between shards. The insert of the same `_id` may have come first. */
  readonly mayBeMove: boolean
}

export function eventOf(fields: ReadonlyMap<string, Element>, database: string): ChangeEvent {
  const document = (name: string): Element | undefined => {
    const field = fields.get(name)
    return field?.type === BSONType.object ? field : undefined
  }
  const inside = (name: string): Map<string, Element> | undefined => {
    const field = document(name)
    return field && fieldsOf(field)
  }
  const collectionIn = (name: string): string | undefined => {
    const namespace = inside(name)
    const [db, coll] = [namespace?.get('db'), namespace?.get('coll')]
    return db && coll && stringOf(db) === database ? stringOf(coll) : undefined
  }
  const operation = stringOf(fields.get('operationType') as Element)
  const clusterTime = fields.get('clusterTime') as Element
  const time = clusterTime.bytes.readBigUInt64LE(clusterTime.start)
  const wallTime = fields.get('wallTime')
  const key = inside('documentKey')
  return {
    operation,
    time,
    wallMs: wallTime ? Number(wallTime.bytes.readBigInt64LE(wallTime.start)) : secondsOf(time) * 1000,
    collection: collectionIn('ns'),
    target: collectionIn('to'),
    id: key?.get('_id'),
    before: document('fullDocumentBeforeChange'),
    after: document('fullDocument'),
    mayBeMove: operation === 'delete' && fields.has('txnNumber') && (key?.size ?? 0) > 1,
  }
}
