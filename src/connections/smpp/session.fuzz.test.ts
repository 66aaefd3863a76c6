import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { systemClock } from '../../model/clock.ts'
import type { MillraceError } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { damage } from '../testing/damage.ts'
import { PDU } from './pdu.ts'
import { SmppSession } from './session.ts'
import { smppConnection } from './settings.ts'

const deliver = (text: string) =>
  new PDU('deliver_sm', {
    sequence_number: 5,
    source_addr: '1',
    short_message: text,
    receipted_message_id: 'a',
  }).toBuffer()

test('a damaged PDU costs no other, however the bytes arrive', async () => {
  const server = createServer({ noDelay: true }).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const url = `smpp://u:p@127.0.0.1:${(server.address() as AddressInfo).port}`
  const connection = { name: 'sms', folder: '.', settings: smppConnection.parse({ type: 'smpp', url }) }
  const command = fc.constantFrom(0x05, 0x103, 0x102, 0x15, 0x04, 0x0b, 0x21, 0x80000000, 0x80000004, 0x777)

  const property = fc.asyncProperty(command, damage, fc.nat(), async (id, spoil, cut) => {
    const whole = deliver('spoilt')
    const damaged = Buffer.concat([
      whole.subarray(0, 8),
      Buffer.concat([spoil(whole.subarray(8)), Buffer.alloc(8)]),
    ])
    damaged.writeUInt32BE(damaged.length, 0)
    damaged.writeUInt32BE(id, 4)
    const heard: unknown[] = []
    const failure = new Promise<MillraceError>((ended) => {
      const take = ({ short_message }) => heard.push(short_message?.message) < 0
      new SmppSession(connection, systemClock, { take, ended }).bound.catch(() => {})
    })
    const [socket] = (await once(server, 'connection')) as [Socket]
    const [bind] = await once(
      socket.on('error', () => {}),
      'data',
    )
    const bytes = Buffer.concat([
      new PDU(bind).response().toBuffer(),
      deliver('first'),
      damaged,
      deliver('last'),
    ])
    socket.write(bytes.subarray(0, cut % bytes.length))
    await setImmediate()
    await setImmediate()
    socket.end(bytes.subarray(cut % bytes.length))
    expect((await failure).message).toContain('the connection broke')
    expect([heard[0], heard.at(-1)]).toEqual(['first', 'last'])
  })
  await fc.assert(property, fuzzing(60))
})
