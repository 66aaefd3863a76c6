// A position is a cluster time, up to which every change has been given. Unlike the resume token of an event, it
// holds whatever the stream's filter, and can be compared with the time of a read.

import { Timestamp } from 'mongodb'
import type { LogPosition } from '../capture/database.ts'

/** A BSON timestamp as one number: seconds in the upper half, and a counter in the lower. */
export type ClusterTime = bigint

/** What tells one replica set from another. Each is empty where it is unknown. */
export interface Deployment {
  readonly setId: string
  readonly setName: string
}

const TIME_DIGITS = 16

export function positionAt(time: ClusterTime, { setId, setName }: Deployment): LogPosition {
  return `${time.toString(16).padStart(TIME_DIGITS, '0')}/${setId}/${setName}`
}

export function timeOf(position: LogPosition): ClusterTime {
  return BigInt(`0x${position.slice(0, TIME_DIGITS)}`)
}

export function isOfAnother(position: LogPosition, { setId, setName }: Deployment): boolean {
  const [, id = '', ...name] = position.split('/')
  const differ = (a: string, b: string): boolean => a !== '' && b !== '' && a !== b
  return differ(id, setId) || differ(name.join('/'), setName)
}

/** Every version of a resume token begins with a byte for the type, and the cluster time. */
export function timeOfToken({ _data }: { readonly _data: string }): ClusterTime {
  if (!/^82[\dA-F]{16}/i.test(_data)) throw new Error(`Unknown form of resume token: ${_data.slice(0, 40)}`)
  return timeOf(_data.slice(2))
}

export function timestampAt(time: ClusterTime): Timestamp {
  return new Timestamp(time)
}

export function secondsOf(time: ClusterTime): number {
  return Number(time >> 32n)
}

export function later(a: ClusterTime, b: ClusterTime): ClusterTime {
  return a > b ? a : b
}
