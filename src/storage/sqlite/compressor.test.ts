import { brotliDecompressSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { Compressor } from './compressor.ts'

const bodyOf = (id: number): Buffer => Buffer.from(`body ${id};`.repeat(2 ** 17))
const isBody = (id: number, compressed: Uint8Array): boolean =>
  brotliDecompressSync(compressed).equals(bodyOf(id))

async function withThread(): Promise<Compressor> {
  const compressor = new Compressor()
  onTestFinished(() => compressor.close())
  await expect.poll(() => compressor.compress(bodyOf(0)) instanceof Promise, { interval: 5 }).toBe(true)
  return compressor
}

test('a little is compressed in place, and much on a thread that keeps working', async () => {
  expect(new Compressor().compress(bodyOf(0))).not.toBeInstanceOf(Promise)
  const compressor = await withThread()
  for (let id = 0; id < 20; id++) {
    const compressing = compressor.compress(bodyOf(id))
    expect(compressing).toBeInstanceOf(Promise)
    expect(isBody(id, await compressing)).toBe(true)
  }
})

test('the caller takes over what the thread has no room for, or leaves behind', async () => {
  const compressor = await withThread()
  const results = Array.from({ length: 20 }, (_, id) => compressor.compress(bodyOf(id)))
  expect([results[0] instanceof Promise, results.at(-1) instanceof Promise]).toEqual([true, false])
  await compressor.close()
  expect((await Promise.all(results)).every((compressed, id) => isBody(id, compressed))).toBe(true)
})
