import { parsePath } from '../../filter/where.ts'
import type { Path } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import {
  type Arrangement,
  type Measure,
  NO_FIELDS,
  type Picked,
  type Projection,
  type SortKey,
} from '../result.ts'
import type { JoinSettings } from './settings.ts'

type Setting = keyof JoinSettings

const CLASHES: readonly (readonly [Setting, Setting, fix: string])[] = [
  ['aggregate', 'one', 'Remove "one": an aggregate is one object.'],
  ['aggregate', 'select', 'Remove "select", or join the stream a second time for its records.'],
  ['aggregate', 'pluck', 'Remove "pluck", or join the stream a second time for its values.'],
  ['aggregate', 'join', 'To aggregate the records of a deeper stream, reach them with "through".'],
  ['pluck', 'select', 'Keep "pluck" for plain values, or "select" for objects.'],
  ['pluck', 'join', 'To pluck from a deeper stream, reach it with "through".'],
  ['one', 'limit', 'Keep "one" for an object, or "limit" for an array.'],
]

/** `joined` are the fields that the node's joins fill. */
export function projectionOf(settings: JoinSettings, joined: readonly string[], report: Report): Projection {
  const { select, pluck, aggregate } = settings
  if (aggregate) return NO_FIELDS
  return {
    select: select && selectionOf(select, joined, reportUnder(report, 'select')),
    pluck: pluck === undefined ? undefined : parsePath(pluck, reportUnder(report, 'pluck')),
  }
}

export function arrangementOf(settings: JoinSettings, report: Report): Arrangement {
  const { one = false, limit, orderBy = {}, aggregate, join = {} } = settings
  for (const [first, second, fix] of CLASHES) {
    if ([first, second].some((name) => settings[name] === undefined || settings[name] === false)) continue
    const cause = `a join with "${first}" cannot also have "${second}".`
    report({ path: [second], code: 'clashing-settings', cause, fix })
  }
  const order = orderOf(orderBy, Object.keys(join), reportUnder(report, 'orderBy'))
  return {
    one,
    order: aggregate && limit === undefined ? [] : order,
    limit: one ? 1 : limit,
    aggregate: aggregate && measuresOf(aggregate, reportUnder(report, 'aggregate')),
  }
}

function orderOf(
  orderBy: NonNullable<JoinSettings['orderBy']>,
  joined: readonly string[],
  report: Report,
): SortKey[] {
  return [orderBy].flat().flatMap((item) => {
    const keys = typeof item === 'string' ? [[item, 'asc'] as const] : Object.entries(item)
    // An object lists such names first, wherever they were written.
    const numeral = keys.length > 1 && keys.find(([field]) => /^(0|[1-9]\d*)$/.test(field))
    if (numeral) {
      const cause = `the field "${numeral[0]}" is named by a number, so a mapping does not keep its place.`
      const fix = `List the fields one by one, such as [name, { "${numeral[0]}": ${numeral[1]} }].`
      report({ path: [], code: 'unclear-order', cause, fix })
    }
    return keys.map(([field, direction]) => ({
      path: ownPath(field, joined, report),
      descending: direction === 'desc',
    }))
  })
}

function selectionOf(
  select: NonNullable<JoinSettings['select']>,
  joined: readonly string[],
  report: Report,
): Picked[] {
  const selection: Picked[] = []
  for (const [index, item] of (Array.isArray(select) ? select : [select]).entries()) {
    const reportHere = Array.isArray(select) ? reportUnder(report, index) : report
    const picks =
      typeof item === 'string'
        ? [{ as: item.split('.'), path: ownPath(item, joined, reportHere) }]
        : Object.entries(item).map(([name, field]) => ({
            as: [name],
            path: ownPath(field, joined, reportHere),
          }))
    for (const picked of picks) {
      const earlier = selection.find(({ as }) => as.every((name, at) => name === (picked.as[at] ?? name)))
      if (earlier) {
        const [name, other] = [picked.as.join('.'), earlier.as.join('.')]
        const cause = `"${name}" ${name === other ? 'is selected twice' : `would stand in the place of "${other}"`}.`
        const fix = 'Remove one of the two, or rename it with { name: field }.'
        reportHere({ path: [], code: 'repeated-field', cause, fix })
      } else selection.push(picked)
    }
  }
  return selection.filter(({ as }) => !joined.includes(as[0] as string))
}

function measuresOf(aggregate: NonNullable<JoinSettings['aggregate']>, report: Report): Measure[] {
  if (Object.keys(aggregate).length === 0) {
    const fix = 'Name what to work out, such as { n: count, spent: { sum: total } }.'
    report({ path: [], code: 'empty-aggregate', cause: 'the aggregate has no fields.', fix })
  }
  return Object.entries(aggregate).map(([name, measure]) => {
    if (measure === 'count') return { name, operator: measure, path: undefined }
    const [operator, field] = Object.entries(measure)[0] as [Measure['operator'], string]
    return { name, operator, path: parsePath(field, reportUnder(report, name, operator)) }
  })
}

function ownPath(field: string, joined: readonly string[], report: Report): Path {
  const path = parsePath(field, report)
  if (path.length > 1 && joined.includes(String(path[0]))) {
    report({
      path: [],
      warning: true,
      code: 'joined-field',
      cause: `"${field}" is read from the record itself, and not from its join "${path[0]}".`,
      fix: 'To use what a join gives, read this view from another view.',
    })
  }
  return path
}
