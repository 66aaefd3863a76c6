import { describe, expect, test } from 'vitest'
import { parseHash } from './hash-format.ts'
import { hashPassword, Passwords } from './passwords.ts'
import { Turns } from './turns.ts'

const PASSWORD = 'pässword: 1'
/** As `mosquitto_passwd` 2.0.11 wrote them, by default and with `-H sha512`. */
const PBKDF2 =
  '$7$101$fAqBE7VWmlkslirQ$SCM+U8AwdhCSjwCguxGndTHjBvfR98UkuV9XMnii0wNuF8XDYzsIQN7JmfX9oFD/uqEF4pZAINv6aHs3n3T2iw=='
const SHA512 =
  '$6$oIrI6MOogZ0xInWC$jvu3bVFAknBotmn0K01ABHeqdlgRSc0BzfAsAFSkyrBJchnMSsbwCePKls5sNvCvwZhYIiuh8Hqnv5Gdgnv+BQ=='
/** From Python's `hashlib.scrypt`, so that stored hashes stay good. */
const SCRYPT = 'scrypt.4.2.3.8PHy8_T19vf4-fr7_P3-_w.uiWhxfce3VtNeurJEaVdZIzH8aHuFiEs0LO9jVgYuOw'

function adaWith(hash: string, turns?: Turns): Passwords {
  return new Passwords([['ada', hash]], turns)
}

test.each([PBKDF2, SHA512, SCRYPT])('checks a password against %s', async (hash) => {
  const passwords = adaWith(hash)
  expect(await passwords.verify('ada', Buffer.from(PASSWORD))).toBe('right')
  expect(await passwords.verify('ada', PASSWORD)).toBe('right')
  expect(await passwords.verify('ada', `${PASSWORD} `)).toBe('wrong')
  expect(await passwords.verify('ada', '')).toBe('wrong')
  // This one is checked against Ada's hash, to take as long.
  expect(await passwords.verify('bob', PASSWORD)).toBe('wrong')
})

test('a new hash has a salt of its own, and needs no quotes', async () => {
  const [hash, other] = await Promise.all([hashPassword(PASSWORD), hashPassword(PASSWORD)])
  expect(hash).toMatch(/^scrypt\.15\.8\.1\.[\w.-]+$/)
  expect(hash).not.toBe(other)
  expect(await adaWith(hash).verify('ada', PASSWORD)).toBe('right')
})

test('without users, every password is wrong', async () => {
  expect(await new Passwords([]).verify('ada', '')).toBe('wrong')
})

test('a hash that is cut short, or would cost too much, is none', () => {
  const costing = (cost: string): string => SCRYPT.replace('4.2.3', cost)
  const bad = [
    PBKDF2.slice(0, -4),
    SCRYPT.slice(0, -1),
    costing('19.8.1'),
    costing('15.8.9'),
    costing('16.1.1'),
  ]
  expect(bad.filter(parseHash)).toEqual([])
  expect(parseHash(costing('18.8.1'))).toBeDefined()
})

describe('in a flood of log-ins', () => {
  const limits = { runningMax: 1, waitingMax: 4, waitingPerSourceMax: 3 }

  test('a fleet with one password needs one check, and none once it is proven', async () => {
    let checks = 0
    class CountedTurns extends Turns {
      override run<Result>(source: string, job: () => Promise<Result>) {
        checks++
        return super.run(source, job)
      }
    }
    const passwords = adaWith(PBKDF2, new CountedTurns(limits))
    const fleet = () => Promise.all(Array.from({ length: 100 }, () => passwords.verify('ada', PASSWORD)))
    expect([...(await fleet()), ...(await fleet())]).toEqual(Array(200).fill('right'))
    expect(checks).toBe(1)
  })

  test('an address that guesses learns nothing from being turned away, and others get in', async () => {
    const passwords = adaWith(PBKDF2, new Turns(limits))
    await passwords.verify('ada', PASSWORD)
    const guesses = ['1', '2', '3', '4', '5', PASSWORD].map((guess) =>
      passwords.verify('ada', guess, 'guesser'),
    )
    expect(await passwords.verify('ada', PASSWORD, 'device')).toBe('right')
    expect(await Promise.all(guesses)).toEqual(['wrong', 'wrong', 'wrong', 'wrong', 'busy', 'busy'])
    expect(await passwords.verify('ada', PASSWORD, 'guesser')).toBe('right')
  })

  test('sources take turns, and a newcomer takes a place from the one that has most', async () => {
    const turns = new Turns(limits)
    const begun: string[] = []
    const run = (name: string) => turns.run(name.charAt(0), async () => begun.push(name))
    const results = await Promise.all(['a1', 'a2', 'a3', 'a4', 'b1', 'c1', 'c2'].map(run))
    expect(begun).toEqual(['a1', 'a2', 'b1', 'c1', 'a3'])
    expect(results).toEqual([1, 2, 5, undefined, 3, 4, undefined])
  })

  test('a job that fails frees its place', async () => {
    const turns = new Turns(limits)
    await expect(turns.run('a', () => Promise.reject(new Error('No memory.')))).rejects.toThrow('No memory.')
    expect(await turns.run('a', async () => 'ran')).toBe('ran')
  })
})
