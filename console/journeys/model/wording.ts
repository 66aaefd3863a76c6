// A definition's parts in a few words.

import { textOf } from '../../api/json.ts'
import { OPERATORS, readConditions } from './conditions.ts'
import { type Definition, itemsAt, textAt, valueAt } from './paths.ts'

export const DURATION_UNITS: Readonly<Record<string, string>> = {
  ms: 'milliseconds',
  s: 'seconds',
  m: 'minutes',
  h: 'hours',
  d: 'days',
  w: 'weeks',
}

export function conditionText(where: unknown): string {
  const { needs, rows } = readConditions(where)
  if (rows.length === 0) return where === undefined ? 'No condition yet' : 'Always'
  return rows
    .map(({ clause, comparison: is }) =>
      is ? `${is.field || '…'} ${OPERATORS[is.operator]} ${is.text}`.trim() : textOf(clause),
    )
    .join(needs === 'all' ? ' and ' : ' or ')
}

function durationText(duration = ''): string {
  const [, amount, unit = ''] = /^([\d.]+) ?(ms|[smhdw])$/.exec(duration) ?? []
  return amount
    ? `${amount} ${DURATION_UNITS[unit]?.slice(0, amount === '1' ? -1 : undefined)}`
    : duration.startsWith('$')
      ? duration
      : '…'
}

export function entryText(definition: Definition): string {
  const texts = itemsAt(definition, ['entry']).map((entry) => {
    const [stream, where] = [
      textAt(definition, [...entry, 'stream']),
      valueAt(definition, [...entry, 'where']),
    ]
    const from =
      stream || textAt(definition, [...entry, 'source']) || textAt(definition, [...entry, 'folder']) || '…'
    return where === undefined ? from : `${from}, if ${conditionText(where)}`
  })
  return texts.join('; ') || 'From uploaded files'
}

/** Undefined while the step lacks what would tell it from others. */
export function stepText(definition: Definition, step: string, kind: string | undefined): string | undefined {
  const own = valueAt(definition, ['steps', step, kind ?? ''])
  const text = (key: string): string | undefined => textAt(own, [key])
  const within = text('timeout') ? ` within ${durationText(text('timeout'))}` : ''
  switch (kind) {
    case 'email':
      return text('subject')
    case 'sms':
    case 'push':
      return text('title') ?? text('text')
    case 'webhook':
      return text('connection') && `Posts to ${text('connection')}`
    case 'emit':
      return text('stream') && `Writes to ${text('stream')}`
    case 'delay':
      return typeof own === 'string'
        ? `Waits ${durationText(own)}`
        : `Waits for ${text('until')?.replace('T', ' ') || text('field') || '…'}`
    case 'wait':
      return text('stream') && `Event in ${text('stream')}${within}`
    case 'engagement':
      return text('step') && `${text('response') ?? '…'} of ${text('step')}${within}`
    default:
      return undefined
  }
}
