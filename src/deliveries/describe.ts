import { describeFilter } from '../filter/describe.ts'
import type { Delivery } from './delivery.ts'

/** What `check` prints. */
export function describeDelivery(delivery: Delivery): string[] {
  const { name, stream, system, connection, target, where, mappings, takesAll } = delivery
  const place = target.table === '' || system.listens ? '' : `${JSON.stringify(target.table)} in `
  const details = [
    where && `only where ${describeFilter(where, { local: '', foreign: '' })}`,
    !takesAll && `columns: ${mappings.map(({ column, path }) => `${column} = ${path.join('.')}`).join(', ')}`,
    ...(target.method === 'upsert' ? upsertRules(delivery) : ['every change is appended, in order']),
  ]
  return [
    `delivery ${name} (${target.method}) writes the stream ${stream.name} to ${place}${connection.name} (${system.title})`,
    ...details.flatMap((detail) => (detail ? [`  ${detail}`] : [])),
    '',
  ]
}

function upsertRules({ target: { key, variation, deleted, supplied, onDelete } }: Delivery): string[] {
  const origin = supplied.includes(variation) ? ', which follows the order of arrival' : ''
  return [
    `one row for each ${key.length > 0 ? key.join(' and ') : 'key'}: that with the highest ${variation}${origin}`,
    onDelete === 'delete' ? 'a delete removes the row' : `a delete sets ${deleted}`,
  ]
}
