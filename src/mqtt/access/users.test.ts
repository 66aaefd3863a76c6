import { describe, expect, test } from 'vitest'
import { mqttSettings } from '../settings.ts'
import { Reason } from '../wire/packets.ts'
import type { Access, Rights } from './access.ts'
import { Turns } from './turns.ts'
import { accessFor } from './users.ts'

/** Of "secret". */
const password =
  '$7$1000$1uixNVOY+MEIp8Cv$Y73VMh8US/siKSlJDtOgSV6YbJIhJhNdAUthjNuEZ3t5mmcMCYGPXndpZbenj5kuDKrgGFHcHi9ay+kLCLJ9Ow=='
const users = { ada: { password, publish: ['{user}/{client}'] } }

function accessOf(settings: object, turns?: Turns): Access {
  return accessFor(mqttSettings.parse(settings), turns)
}

function logIn(access: Access, username?: string, given?: string) {
  return access.admit({
    clientId: 'c1',
    username,
    password: given === undefined ? undefined : Buffer.from(given),
  })
}

function rightsOf(listed: object, clientId = 'c1'): Rights {
  return accessOf({ users: { ada: { password, ...listed } } }).rightsOf('ada', clientId)
}

function allowed(rights: Rights, action: keyof Rights, ...asked: string[]): string[] {
  return asked.filter((topic) => rights[action](topic))
}

describe('admission', () => {
  test('without users, everyone is anonymous', async () => {
    expect(await logIn(accessOf({}), 'ada', 'anything')).toMatchObject({ admitted: true, user: undefined })
    expect(accessOf({}).rightsOf(undefined, 'c1').mayPublish('$a')).toBe(true)
  })

  test('a user gets the rights that are listed', async () => {
    const admission = await logIn(accessOf({ users }), 'ada', 'secret')
    expect(admission).toMatchObject({ admitted: true, user: 'ada' })
    expect(admission.admitted && allowed(admission.rights, 'mayPublish', 'ada/c1', 'ada/c2')).toEqual([
      'ada/c1',
    ])
  })

  test.each([
    ['ada', 'wrong'],
    ['ada', undefined],
    ['bob', 'secret'],
    ['constructor', 'secret'],
  ])('%s with the password %s is refused, even where anonymous clients are not', async (name, given) => {
    expect(await logIn(accessOf({ users, anonymous: {} }), name, given)).toMatchObject({
      admitted: false,
      reason: Reason.badUserNameOrPassword,
    })
  })

  test.each([undefined, ''])('the name %j needs `anonymous`', async (name) => {
    expect(await logIn(accessOf({ users }), name)).toMatchObject({
      admitted: false,
      reason: Reason.notAuthorized,
    })
    const admission = await logIn(accessOf({ users, anonymous: { publish: ['open'] } }), name)
    expect(admission.admitted && allowed(admission.rights, 'mayPublish', 'open', 'ada/c1')).toEqual(['open'])
  })

  test('the broker is busy when no check can be made', async () => {
    const full = new Turns({ runningMax: 1, waitingMax: 0, waitingPerSourceMax: 0 })
    expect(await logIn(accessOf({ users }, full), 'ada', 'secret')).toMatchObject({
      reason: Reason.serverBusy,
    })
  })

  test.each(['bob', undefined])(
    'the stored session of %s, who may no longer connect, has no rights',
    (user) => {
      const rights = accessOf({ users }).rightsOf(user, 'c1')
      expect([rights.mayPublish('a'), rights.maySubscribe('a'), rights.mayReceive('a')]).toEqual([
        false,
        false,
        false,
      ])
    },
  )
})

describe('rights', () => {
  test('one list leaves the other empty', () => {
    expect(rightsOf({ publish: ['#'] }).maySubscribe('a')).toBe(false)
    expect(rightsOf({ subscribe: ['#'] }).mayPublish('a')).toBe(false)
  })

  test('a subscription must lie within a grant, and denied topics are held back from it', () => {
    const rights = rightsOf({ subscribe: ['plant/#'], deny: { subscribe: ['plant/+/keys'] } })
    expect(allowed(rights, 'maySubscribe', '#', '+/a', 'plant/a/keys', 'plant/#')).toEqual(['plant/#'])
    expect(allowed(rights, 'mayReceive', 'office', 'plant/a/keys', 'plant/a/temp')).toEqual(['plant/a/temp'])
  })

  test('a wildcard grants no `$` topic, but denies them all', () => {
    expect(allowed(rightsOf({ publish: ['#', '$own/#'] }), 'mayPublish', '$SYS/a', '$own/a')).toEqual([
      '$own/a',
    ])
    const reader = rightsOf({ deny: { publish: ['#'] } })
    expect(allowed(reader, 'mayPublish', 'a', '$a')).toEqual([])
    expect(allowed(reader, 'mayReceive', 'a', '$a')).toEqual(['a', '$a'])
  })

  test.each(['+', '#', 'c2/x', ''])('the client id %j widens no grant, and escapes no denial', (clientId) => {
    const granted = rightsOf({ subscribe: ['d/{client}', 'all'] }, clientId)
    expect(allowed(granted, 'mayReceive', 'd/c2', 'd/c2/x', 'd/', 'all')).toEqual(['all'])
    const denied = rightsOf({ deny: { publish: ['d/{client}/set'] } }, clientId)
    expect(allowed(denied, 'mayPublish', 'd/c2/set', 'd/c2/x/set', 'all')).toEqual(['all'])
  })

  test('a client id is plain text, and opens no `$` topic', () => {
    expect(rightsOf({ publish: ['{client}/#'] }, '$SYS').mayPublish('$SYS/a')).toBe(false)
    expect(
      allowed(rightsOf({ publish: ['d/{client}'] }, '{user}$&'), 'mayPublish', 'd/ada$&', 'd/{user}$&'),
    ).toEqual(['d/{user}$&'])
  })
})
