import fc from 'fast-check'
import { expect, test } from 'vitest'
import { PDU, type Pdu } from '../../../connections/smpp/pdu.ts'
import { smppConnection } from '../../../connections/smpp/settings.ts'
import { fuzzing } from '../../../model/testing/fuzz.ts'
import { arrivalOf, type Reply } from './arrival.ts'
import { submissionsOf } from './submissions.ts'

const SETTINGS = smppConnection.parse({ type: 'smpp', url: 'smpp://127.0.0.1' })

test('the parts of any text, decoded by the smpp package, join up to it', () => {
  const textOf = (letters: string) =>
    fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 400, size: 'max' })
  const property = fc.property(fc.oneof(textOf('a@é€[\\^\n'), textOf('aЖ€😀\x1b')), (text) => {
    const sms = { kind: 'sms', from: '+447700900123', to: '12345', text } as const
    const replies = submissionsOf('id', sms, SETTINGS).map(
      (fields) => arrivalOf(new PDU(new PDU('deliver_sm', fields).toBuffer()), SETTINGS) as Reply,
    )
    expect(replies.map(({ parts }, index) => parts[index]).join('')).toBe(text)
    expect(replies.every(({ parts }, index) => parts[index]?.isWellFormed())).toBe(true)
  })
  fc.assert(property, fuzzing(100))
})

test('whatever the package decodes is a receipt, a reply or nothing', () => {
  const samples = [
    { esm_class: 4, short_message: 'id:00AF sub:001 stat:UNDELIV err:011 text:Hi' },
    { esm_class: 4, receipted_message_id: '17', message_state: 2 },
    { esm_class: 0x40, short_message: Buffer.from([5, 0, 3, 7, 2, 1, 65]) },
    { message_payload: 'STOP', sar_msg_ref_num: 1, sar_total_segments: 2, sar_segment_seqnum: 2 },
  ].map((fields) => new PDU('deliver_sm', { source_addr: '12345', ...fields }).toBuffer())
  const changes = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(8), fc.nat(255))), { maxLength: 4 })
  const base = fc.constantFrom('same', 'decimal', 'hex')
  let read = 0
  const property = fc.property(fc.constantFrom(...samples), changes, base, (sample, edits, receiptIds) => {
    const bytes = Buffer.from(sample)
    for (const [at, byte] of edits) bytes[16 + (at % (bytes.length - 16))] = byte
    const pdu = decoded(bytes)
    const arrival = pdu && arrivalOf(pdu, { ...SETTINGS, receiptIds })
    if (!arrival) return
    read++
    const texts = arrival.kind === 'receipt' ? [arrival.id] : [arrival.address, ...arrival.parts]
    expect(texts.length).toBeLessThanOrEqual(256)
    expect(texts.every((text) => text === null || typeof text === 'string')).toBe(true)
  })
  fc.assert(property, fuzzing(500))
  expect(read).toBeGreaterThan(100)
})

/** The session refuses what cannot be decoded. */
function decoded(bytes: Buffer): Pdu | undefined {
  try {
    return new PDU(bytes)
  } catch {
    return undefined
  }
}
