import type { LogPosition } from '../capture/database.ts'

/** A place in the write-ahead log as 16 hex digits, so that the texts compare as the places do. */
export type Lsn = string

const LSN_LENGTH = 16

/** What a position holds besides its LSN, to tell whether the log still means the same. */
export interface Lineage {
  readonly systemId: string
  readonly publicationOid: number
  /** The highest OID in pg_publication_rel. A table with a higher one has entered the publication since. */
  readonly lastEntry: number
}

export function parseLsn(printed: string): Lsn {
  return printed
    .toLowerCase()
    .split('/')
    .map((half) => half.padStart(LSN_LENGTH / 2, '0'))
    .join('')
}

export function printLsn(lsn: Lsn): string {
  return `${lsn.slice(0, LSN_LENGTH / 2)}/${lsn.slice(LSN_LENGTH / 2)}`
}

export function readLsn(bytes: Buffer, at: number): Lsn {
  return bytes.toString('hex', at, at + LSN_LENGTH / 2)
}

export function positionOf(lsn: Lsn, { systemId, publicationOid, lastEntry }: Lineage): LogPosition {
  return `${lsn}:${systemId}:${publicationOid}:${lastEntry}`
}

export function lsnOf(position: LogPosition): Lsn {
  return position.slice(0, LSN_LENGTH)
}

export function lineageOf(position: LogPosition): Lineage {
  const [, systemId = '', publicationOid, lastEntry] = position.split(':')
  return { systemId, publicationOid: Number(publicationOid), lastEntry: Number(lastEntry) }
}
