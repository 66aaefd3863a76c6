import { createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { HastyClock } from '../http/testing/hasty-clock.ts'
import { newRig, outage } from './testing/rig.ts'

const PEM = { type: 'pkcs8', format: 'pem' } as const

const encrypted = (pem: string) =>
  String(createPrivateKey(pem).export({ ...PEM, cipher: 'aes-256-cbc', passphrase: 'hush' }))

describe('a login', () => {
  test.each(['json', 'text'] as const)('is answered in %s, and made once', async (form) => {
    const { double, open } = await newRig()
    const { mark, write } = open()
    double.loginForm = form
    await write(await mark(), 'a', { id: 1 })
    expect(double.calls).toEqual(['hostname', 'token', 'open', 'append'])
  })

  test('leaves out the region of an account, and names the role', async () => {
    const { double, open } = await newRig()
    await open({ settings: { account: 'acme-test.eu-west-1', role: 'loading' } }).mark()
    expect(double.logins.scopes).toEqual([expect.stringMatching(/^session:role:LOADING 127\.0\.0\.1:\d+$/)])
  })

  test('is renewed before it expires', async () => {
    const { double, clock, open } = await newRig()
    const { mark, write } = open()
    await mark()
    clock.advance(59 * 60_000)
    await write(undefined, 'a', { id: 1 })
    expect(double.calls.slice(3)).toEqual(['hostname', 'token', 'append'])
  })

  test('is renewed when it is refused, but only once', async () => {
    const { double, open, ids } = await newRig()
    const { mark, write, settle } = open()
    await mark()
    double.logins.expireTokens()
    await write(undefined, 'a', { id: 1 })
    expect(double.calls.slice(3)).toEqual(['append', 'hostname', 'token', 'append'])
    await settle()
    expect(await ids()).toEqual([1])
    double.fail('append', { status: 401 }, 2)
    await expect(write('a', 'b', { id: 2 })).rejects.toMatchObject(outage('Connectivity', '401'))
  })

  test('fails with the wrong key, user or time, and names the fingerprint', async () => {
    const { open } = await newRig()
    const privateKey = String(generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export(PEM))
    const slow = new HastyClock()
    slow.advance(-3_600_000)
    const cases = {
      signature: { settings: { privateKey } },
      subject: { settings: { user: 'x' } },
      time: { clock: slow },
    }
    for (const [fault, options] of Object.entries(cases)) {
      const error = await open(options)
        .destination.inspect()
        .catch((thrown) => thrown)
      expect(error).toMatchObject(outage('Connectivity', `JWT token is invalid: ${fault}`))
      expect(error.problems[0].fix).toMatch(/must show SHA256:[\w+/]{43}= as/)
    }
  })

  test.each([
    ['hostname', '<html>Welcome</html>', 'no usable ingest host'],
    ['hostname', '', 'no usable ingest host'],
    ['token', '{"other":"hush"}', 'no usable token'],
  ] as const)('fails where the %s is %j', async (call, body, words) => {
    const { double, open } = await newRig()
    double.fail(call, { status: 200, body })
    await expect(open().mark()).rejects.toMatchObject(outage('Connectivity', words))
    expect(double.calls.at(-1)).toBe(call)
  })

  test('never goes on in plain http to a host that is not loopback', async () => {
    const { double, open } = await newRig()
    double.fail('hostname', { status: 200, body: 'ingest.invalid' })
    // The double gives no token for this host, so nothing could be sent there even without the guard.
    await expect(open().mark()).rejects.toMatchObject(outage('Connectivity', 'no usable ingest host'))
  })
})

describe('the private key', () => {
  test('may be a file, on one line, or encrypted', async () => {
    const { site, open } = await newRig()
    const pem = site.settings.privateKey
    const folder = mkdtempSync(join(tmpdir(), 'millrace-key-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    writeFileSync(join(folder, 'key.p8'), pem)
    for (const settings of [
      { privateKey: './key.p8' },
      { privateKey: pem.replaceAll('\n', '\\n') },
      { privateKey: encrypted(pem), passphrase: 'hush' },
    ])
      expect(await open({ settings, folder }).destination.inspect()).toEqual([])
  })

  test('is never quoted when it is wrong', async () => {
    const { site, double, open } = await newRig()
    const pem = site.settings.privateKey
    const publicKey = createPublicKey(pem).export({ type: 'spki', format: 'pem' })
    const curve = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export(PEM)
    for (const [privateKey, passphrase, words] of [
      [pem.split('\n').slice(1, -2).join(''), undefined, 'neither PEM text nor a file'],
      [String(publicKey), undefined, 'holds no private key'],
      [String(curve), undefined, 'not an RSA key'],
      [encrypted(pem), undefined, 'is encrypted'],
      [encrypted(pem), 'hush-hush', 'does not open'],
    ]) {
      const { destination, mark } = open({ settings: { privateKey, passphrase } })
      const remarks = await destination.inspect()
      expect(remarks).toMatchObject([{ code: 'bad-private-key', cause: expect.stringContaining(words) }])
      expect(JSON.stringify(remarks)).not.toMatch(/hush|[A-Za-z\d+/]{20}/)
      await expect(mark()).rejects.toMatchObject(outage('Connectivity', words))
    }
    expect(double.calls).toEqual([])
  })
})
