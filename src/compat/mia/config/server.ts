import { isLoopback } from '../../../connections/loopback.ts'
import { serverFields } from '../../../project/settings.ts'
import type { Section } from './section.ts'

export const CREDENTIALS_FIX =
  'In "server", add "token": {"type": "env", "key": "MILLRACE_TOKEN"}. To let in all who reach it, as Farm Data does, add "auth": "none".'

/** What the environment says, which goes before the file. */
interface Overrides {
  readonly port?: unknown
  readonly token?: string | undefined
}

/** Farm Data's three keys, and Millrace's own for access. Without "ip", the server stays on loopback. */
export function serverSettings(server: Section, overrides: Overrides = {}): object {
  const host = server.value('ip', serverFields.host)
  const [token, auth] = [server.find('token'), server.find('auth')]
  if (token && auth) {
    const cause = 'the server has both "token" and "auth".'
    server.reading.report({ path: auth.path, code: 'bad-value', cause, fix: 'Remove one of them.' })
  }
  if (host !== undefined && !isLoopback(host) && !token && !auth && !overrides.token) {
    server.reading.report({
      path: [...server.path, 'ip'],
      code: 'no-credentials',
      cause: '`run` will not listen on this address without credentials.',
      fix: `${CREDENTIALS_FIX} Or run with --host 127.0.0.1.`,
      warning: true,
    })
  }
  return {
    host,
    port: overrides.port ?? server.value('port', serverFields.port),
    apiPrefix: server.value('apiPrefix', serverFields.apiPrefix),
    token: overrides.token ?? server.secret(['token'], serverFields.token),
    auth: server.value('auth', serverFields.auth),
    publicUrl: server.value('publicUrl', serverFields.publicUrl),
    allowedHosts: server.value('allowedHosts', serverFields.allowedHosts),
  }
}
