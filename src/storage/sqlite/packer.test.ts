import { expect, onTestFinished, test } from 'vitest'
import type { Message } from '../../model/message.ts'
import { decodeBody, type PackedBlock, unpackBodySync } from './block.ts'
import { Packer } from './packer.ts'

function newPacker(): Packer {
  const packer = new Packer()
  onTestFinished(() => packer.close())
  return packer
}

function messagesFrom(first: number, count: number, length: number): Message[] {
  return Array.from({ length: count }, (_, at) => ({
    stream: (first + at) % 50 === 0 ? 'rare' : 'usual',
    key: `{"id":${first + at}}`,
    payload: `"${`京${first + at}`.repeat(length)}"`,
  }))
}

function unpacked(blocks: readonly PackedBlock[]): Message[] {
  return blocks
    .flatMap(({ data, bytes, messages }) => decodeBody(unpackBodySync(data, bytes), messages[0].stream, 0, 0))
    .map(({ stream, key, payload }) => ({ stream, key, payload }))
}

test('messages that were foreseen in parts give the blocks that they would have given at once', async () => {
  const [packer, messages] = [newPacker(), [] as Message[]]
  for (const count of [0, 1, 49, 7, 130, 1, 300]) {
    messages.push(...messagesFrom(messages.length, count, 700))
    packer.foresee(messages)
  }
  messages.push(...messagesFrom(messages.length, 30, 700))
  const blocks = await packer.pack(messages, true)
  expect(unpacked(blocks)).toEqual(messages)
  const sizes = (some: readonly PackedBlock[]) => some.map((block) => block.messages.length)
  expect(sizes(blocks)).toEqual(sizes(await packer.pack([...messages], true)))
})
