import { crc32 } from 'node:zlib'
import type { Entry } from '../../capture/database.ts'
import { Charsets } from '../binlog/charsets.ts'
import { EVENT, Framing } from '../binlog/events.ts'
import { Interpreter } from '../binlog/interpreter.ts'
import { Layouts } from '../binlog/layouts.ts'
import { Subjects } from '../binlog/subjects.ts'

/** As MySQL 9.6 sent it: a compressed transaction that inserts into `j (id INT PRIMARY KEY, j JSON)`. */
export const COMPRESSED = Buffer.from(
  'Tr8uaygBAAAARAEAAD1I4gAAAAIBAAMD/HkBAQP8HwEAKLUv/WB5AK0IALIPODdAj9IYzhpESp3sug8oY2sPu70H9KKbECfoCrx9' +
    'OJKOjV8urDKNfkBXeSm6OM6+3iFpzWHJJlKm/y9TCL6p8hNDgXB4c84XDZmLGdd9Yqg5jsrGajFmBLlIDpJ/5B656a0EZR8mBlpW' +
    'WF4oGGIhInPOuHTs4H1c4wvdpO4QZ9BmA4B1+/QGI7xiF9h1z3pnj/fj3+e+B5gUnKi3ci1dZewWV92oMNre0m+d5ORxjWSplEQE' +
    'RMMlUpgQqkosBVVIgr1YsGcHBE0gGNJszxYtiivYS9P8H/z3j8xt8eu6RrJUFgCgBOICTXA3QwVEAaHhKShj4Lwy2NNK0AfGSoKF' +
    'qxoHWOPEQDDyKmya2VZsy7RjAF6UsklJ',
  'base64',
)
export const TABLE = { schema: 'test3ac9e5ca8a35', name: 'j', key: ['id'], takes: () => true }
const FROM = { file: 'binlog.000007', offset: 4 }

export function event(type: number, next: number, body: Buffer = Buffer.alloc(0), flags = 0): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(19), body, Buffer.alloc(4)])
  bytes[4] = type
  bytes.writeUInt32LE(bytes.length, 9)
  bytes.writeUInt32LE(next, 13)
  bytes.writeUInt16LE(flags, 17)
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4)
  return bytes
}

/** The head of a file with checksums, which ends at 28. */
export const head = (file: string): Buffer[] => [
  event(EVENT.rotate, 0, Buffer.from(`\x04\0\0\0\0\0\0\0${file}`)),
  event(EVENT.format, 28, Buffer.from([1])),
]

/** The events of the transaction, as a server without compression writes them. */
export const plain = [...new Framing(FROM).eventsOf([...head(FROM.file), COMPRESSED])]
  .slice(1)
  .map(({ type, body }) => event(type, 0, body))

export async function entriesOf(...events: Buffer[]): Promise<Entry[]> {
  const charsets = new Charsets({
    use: async () =>
      new Map([
        [63, 'binary'],
        [255, 'utf8mb4'],
        [54, 'utf16'],
        [60, 'utf32'],
      ]),
  } as never)
  const layouts = new Layouts(
    { columns: () => [], load: async () => {}, heldAt: async () => false, passed: async () => {} } as never,
    charsets,
    false,
  )
  const entries: Entry[] = []
  const interpreter = new Interpreter({
    subjects: new Subjects([TABLE as never], charsets, false),
    layouts,
    from: FROM,
    first: FROM,
    serverUuid: '',
    give: (given) => entries.push(...given),
  })
  for (const one of new Framing(FROM).eventsOf([...head(FROM.file), ...events])) await interpreter.read(one)
  return entries.slice(1)
}
