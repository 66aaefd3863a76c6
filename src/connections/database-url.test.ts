import { expect, test } from 'vitest'
import { formatProblem } from '../model/problem.ts'
import { loadSettings } from '../project/load.ts'

function problemsOf(url: string): Promise<string[]> {
  const type = url.startsWith('m') ? 'mysql' : 'postgres'
  return loadSettings({ connections: { db: { type, url } } }).then(
    () => [],
    ({ problems }) => problems.map(formatProblem),
  )
}

test.each([
  'postgresql://u:p%23@host/db?sslmode=require&channel_binding=require',
  'postgres://u@/db?host=/run/postgresql',
  'mariadb://u:p@[::1]/db?ssl-mode=required',
])('%s is a URL', async (url) => {
  expect(await problemsOf(url)).toEqual([])
})

test.each([
  ['pg://u:hunter2@host/db', 'such as postgres://'],
  ['postgres://u:hunter2#x@host/db', '%23'],
  ['postgres://u:1#hunter2@host/db', '%23'],
  ['mysql://u:hunter2%@host/db', '%25'],
  ['mysql://u:hunter2/x@host/db', '%2F'],
  ['postgres://u:hunter2@host/db?sslmod=verify-full', 'no TLS parameter other than'],
  ['postgres://u:hunter2@host/db?sslmode=verify', 'an sslmode of'],
  ['mysql://u:hunter2@host/db?sslmode=REQUIRED', 'no parameter other than'],
  ['mysql://u:hunter2@host/db?ssl=true', 'no parameter other than'],
  ['mysql://u:hunter2@host/db?ssl-mode=on', 'an ssl-mode of'],
])('%s is refused, and not quoted', async (url, fix) => {
  const problems = await problemsOf(url)
  expect(problems).toEqual([expect.stringContaining(fix)])
  expect(problems.join()).not.toContain('hunter2')
})
