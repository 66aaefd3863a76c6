import type { Harness } from '../../sandbox/contract.ts'

type Fields = Record<string, unknown>

/**
 * Runs inside the sandbox, from its source, and uses nothing from around it. It takes `[record, names]`, where the named
 * fields hold bytes as Latin-1 text. It gives the fields that may have changed, with bytes as `{"$binary": base64}`.
 * It asks with empty text for the payload's bytes, and with `{"debug": …}` to save that of a script which threw.
 */
export const recordHarness: Harness<null> = (kit) => {
  const BASE64 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'
  const world = globalThis as unknown as Fields
  const { keys, create } = Object

  function bytesOf(text: string): Uint8Array {
    const bytes = new Uint8Array(text.length)
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
    return bytes
  }

  function base64Of(bytes: Uint8Array): string {
    const quads: string[] = []
    for (let at = 0; at < bytes.length; at += 3) {
      const bits = ((bytes[at] ?? 0) << 16) | ((bytes[at + 1] ?? 0) << 8) | (bytes[at + 2] ?? 0)
      const third = at + 1 < bytes.length ? BASE64[(bits >> 6) & 63] : '='
      const fourth = at + 2 < bytes.length ? BASE64[bits & 63] : '='
      quads.push(`${BASE64[bits >> 18]}${BASE64[(bits >> 12) & 63]}${third}${fourth}`)
    }
    return quads.join('')
  }

  function isRecord(value: unknown): value is Fields {
    return typeof value === 'object' && value !== null && 'create_ts' in value && 'source_payload' in value
  }

  function changes(record: Fields, before: Fields, returned: unknown): string {
    const after = isRecord(returned) ? returned : (world.record as Fields)
    if (after !== record && !isRecord(after))
      return kit.refuse('The script replaced the record. Set its fields instead.')
    const changed: Fields = create(null)
    for (const name of keys(after)) {
      const value = after[name]
      const isSame = value === before[name] && (value === null || typeof value !== 'object')
      if (isSame || name === 'source_payload') continue
      changed[name] = value instanceof Uint8Array ? { $binary: base64Of(value) } : (value ?? null)
    }
    for (const name of keys(before)) if (!(name in after)) changed[name] = null
    return `${kit.stringify(changed)}`
  }

  function fail(thrown: unknown, record: Fields): never {
    try {
      const { debug } = record
      if (!Array.isArray(debug) || debug.length > 0) kit.ask(`${kit.stringify({ debug })}`)
    } catch {
      // What the script threw matters more.
    }
    throw thrown
  }

  world.payloadBytes = () => bytesOf(kit.ask(''))

  return (main, input) => {
    const [record, binaries] = kit.parse(input) as [Fields, string[]]
    for (const name of binaries) record[name] = bytesOf(record[name] as string)
    const before = { ...record }
    world.record = record
    try {
      const returned = main(record)
      if (!(returned instanceof Promise)) return changes(record, before, returned)
      return returned.then((value) => changes(record, before, value)).catch((thrown) => fail(thrown, record))
    } catch (thrown) {
      return fail(thrown, record)
    }
  }
}
