import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fuzzing } from '../model/testing/fuzz.ts'
import { HttpError } from './errors.ts'
import { boundaryOf, partsOf } from './multipart.ts'

const name = fc.string({ unit: fc.constantFrom(...'ab;= é.'), minLength: 1 })
const content = fc.string({ unit: fc.constantFrom('\r\n', '--', '\r', 'x', '\0', 'é') })
const parts = fc.array(fc.record({ name, filename: name, content }), { minLength: 1, maxLength: 3 })

async function encodedByNode(list): Promise<{ body: Buffer; type: string }> {
  const form = new FormData()
  for (const { name, filename, content } of list) form.append(name, new Blob([content]), filename)
  const response = new Response(form)
  return { body: Buffer.from(await response.arrayBuffer()), type: response.headers.get('content-type') }
}

test("Node's forms are read as they were made, and damaged ones are read or refused", async () => {
  const damage = fc.tuple(fc.noBias(fc.nat()), fc.nat(40), fc.oneof(content, fc.string({ unit: 'binary' })))
  await fc.assert(
    fc.asyncProperty(parts, damage, async (list, [place, lost, added]) => {
      const { body, type } = await encodedByNode(list)
      const read = partsOf(body, boundaryOf(type)).map((part) => ({ ...part, content: String(part.content) }))
      expect(read).toMatchObject(list.map((part) => ({ ...part })))
      const damaged = (bytes: Buffer, at = place % bytes.length): Buffer =>
        Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + lost)])
      for (const [bytes, header] of [
        [damaged(body), type],
        [body, String(damaged(Buffer.from(type)))],
      ]) {
        try {
          partsOf(bytes, boundaryOf(header))
        } catch (error) {
          expect(error).toBeInstanceOf(HttpError)
        }
      }
    }),
    fuzzing(50),
  )
})
