import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damage } from '../../connections/testing/damage.ts'
import { isJson } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import type { Entry } from '../capture/database.ts'
import { Decoder } from './decoder.ts'
import { TEXT } from './values.ts'

const OID = 7
const TABLE = { name: 't', identity: `${OID}:`, key: ['id'], takes: () => true }
const int = (value: number, width = 4) => Buffer.from(value.toString(16).padStart(2 * width, '0'), 'hex')
const bytesOf = (...parts: (string | Buffer)[]) => Buffer.concat(parts.map((part) => Buffer.from(part)))
const message = (...parts: (string | Buffer)[]) => bytesOf(Buffer.alloc(25), ...parts)
const tuple = (...cells: (string | null)[]) =>
  bytesOf(
    int(cells.length, 2),
    ...cells.map((cell) => (cell === null ? 'n' : bytesOf('t', int(Buffer.byteLength(cell)), cell))),
  )
const column = (name: string) => bytesOf(`\x01${name}\0`, int(25), int(0))

function transaction(id: string, note: string | null): Buffer[] {
  return [
    message('B', int(9, 8), int(0, 8), int(1)),
    message('Y', int(99), 'public\0mood\0'),
    message('R', int(OID), 'public\0t\0f', int(2, 2), column('id'), column('note')),
    message('I', int(OID), 'N', tuple(id, null)),
    message('U', int(OID), 'O', tuple(id, null), 'N', tuple(id, note)),
    message('D', int(OID), 'O', tuple(id, note)),
    message('T', int(1), '\0', int(OID)),
    message('C\0', int(9, 8), int(10, 8), int(0, 8)),
  ]
}

async function decoded(messages: Buffer[]): Promise<Entry[]> {
  const entries: Entry[] = []
  const server = { types: { load: async () => {}, get: () => TEXT }, commits: { add() {} } }
  const options = { tables: [TABLE], partitioned: new Set(), start: '0', lineage: {} }
  const decoder = new Decoder(server as never, options as never, (entry) => entries.push(entry))
  for (const each of messages) await decoder.decode(each)
  return entries
}

test('messages give their rows, and once damaged give JSON or an outage', async () => {
  const text = fc.string({ unit: 'binary' })
  const property = fc.asyncProperty(text, fc.option(text), fc.nat(7), damage, async (id, note, at, spoil) => {
    const messages = transaction(id, note)
    const [empty, full] = [JSON.stringify({ id, note: null }), JSON.stringify({ id, note })]
    expect(await decoded(messages)).toMatchObject([
      { kind: 'begin' },
      { op: 'c', key: JSON.stringify({ id }), after: empty },
      { op: 'u', before: empty, after: full },
      { op: 'd', before: full },
      { kind: 'truncate' },
      { kind: 'end' },
    ])
    const entries = await decoded(messages.with(at, message(spoil(messages[at].subarray(25))))).catch(
      (error) => {
        expect(error).toBeInstanceOf(MillraceError)
        expect(error.kind).toBe('unavailable')
        return []
      },
    )
    for (const entry of entries)
      if (entry.kind === 'change')
        expect([entry.key, entry.before ?? '0', entry.after ?? '0'].every(isJson)).toBe(true)
  })
  await fc.assert(property, fuzzing(300))
})

test('no message that is cut short passes for a whole one', async () => {
  const messages = transaction('1', 'a note').slice(0, -1)
  for (const [at, whole] of messages.entries())
    for (let length = 25; length < whole.length; length++)
      await expect(decoded(messages.with(at, whole.subarray(0, length)))).rejects.toThrow('ends too soon')
})
