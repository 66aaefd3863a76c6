import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import type { SocketProtocol } from '../compat/route.ts'
import { silentLogger } from '../model/logger.ts'
import { ManualClock } from '../model/testing/manual-clock.ts'
import { Conversation } from './conversation.ts'

const IDLE_MS = 300_000

const echo: SocketProtocol['answer'] = async (messages) => ({ replies: messages.map(String) })

async function converse(answer: SocketProtocol['answer']) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, autoPong: false })
  await once(server, 'listening')
  const client = new WebSocket(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`)
  onTestFinished(() => {
    client.terminate()
    server.close()
  })
  const [[socket]] = await Promise.all([once(server, 'connection'), once(client, 'open')])
  const clock = new ManualClock()
  const protocol = { answer, idleMs: IDLE_MS, messageBytesMax: 0 }
  const conversation = new Conversation(socket, protocol, clock, silentLogger)
  const replies: string[] = []
  client.on('message', (reply) => replies.push(String(reply).trim()))
  const closed = once(client, 'close').then(([code]) => code)
  return { client, socket, clock, conversation, replies, closed }
}

/** Answers nothing until it is released. */
function held(answer: SocketProtocol['answer']) {
  const calls: string[][] = []
  let release = () => {}
  const released = new Promise<void>((resolve) => (release = resolve))
  const heldAnswer: SocketProtocol['answer'] = async (messages) => {
    calls.push(messages.map(String))
    await released
    return answer(messages)
  }
  return { calls, release, answer: heldAnswer }
}

/** Resolves once the server has read all that the client sent before. */
async function heard(client: WebSocket): Promise<void> {
  client.ping()
  await once(client, 'pong')
}

test('a silence closes the socket, and each message starts it anew', async () => {
  const { client, clock, closed } = await converse(echo)
  clock.advance(IDLE_MS - 1)
  client.send('a')
  await once(client, 'message')
  await heard(client)
  expect(clock.delaysMs).toEqual([IDLE_MS])
  clock.advance(IDLE_MS)
  expect(await closed).toBe(1000)
})

test('messages that wait share one call, and a stop answers them first', async () => {
  const { calls, release, answer } = held(echo)
  const { client, clock, conversation, replies, closed } = await converse(answer)
  for (const message of 'abc') {
    client.send(message)
    await heard(client)
  }
  expect(clock.delaysMs, "the server's own slowness is no silence").toEqual([])
  conversation.stop()
  client.send('too late')
  await heard(client)
  release()
  expect([await closed, calls, replies]).toEqual([1001, [['a'], ['b', 'c']], ['a', 'b', 'c']])
})

test('after a failure, no later message is taken', async () => {
  const { calls, release, answer } = held(async () => ({ replies: ['no'], failure: new Error('full') }))
  const { client, replies, closed } = await converse(answer)
  for (const message of 'ab') {
    client.send(message)
    await heard(client)
  }
  release()
  expect([await closed, calls, replies]).toEqual([1011, [['a']], ['no']])
})

test('a client that reads no replies is not read either, and then misses none', async () => {
  const { client, socket, replies } = await converse(echo)
  const numbers = Array.from({ length: 400 }, (_, number) => String(number))
  client.pause()
  for (const number of numbers) client.send(number.padEnd(2 ** 17))
  await expect.poll(() => socket.isPaused && socket.bufferedAmount > 0).toBe(true)
  expect(socket.bufferedAmount).toBeLessThan(3 * 2 ** 20)
  client.resume()
  await expect.poll(() => replies).toEqual(numbers)
})
