import { expect, test } from 'vitest'
import { optionsOf } from './options.ts'

test('reads each part of a URL', () => {
  expect(optionsOf('mariadb://a%40b:p%2Fw@[::1]/my%20db?socket=db.sock', '/project')).toMatchObject({
    host: '::1',
    port: 3306,
    user: 'a@b',
    password: 'p/w',
    database: 'my db',
    socketPath: '/project/db.sock',
    ssl: undefined,
  })
})

test.each([
  ['required', false, false],
  ['VERIFY_CA', true, false],
  ['VERIFY_IDENTITY', true, true],
])('ssl-mode=%s', (mode, rejectUnauthorized, verifyIdentity) => {
  const { ssl } = optionsOf(`mysql://localhost/db?ssl-mode=${mode}`, '/')
  expect(ssl).toMatchObject({ rejectUnauthorized, verifyIdentity })
})

test('a certificate cannot be checked against an address', () => {
  expect(() => optionsOf('mysql://127.0.0.1/db?ssl-mode=VERIFY_IDENTITY', '/')).toThrow(
    'needs the name of the host',
  )
})
