import type { MqttSettings } from '../settings.ts'
import { Reason } from '../wire/packets.ts'
import { type Access, ALL_RIGHTS, type Entrance, type Rights } from './access.ts'
import { Passwords } from './passwords.ts'
import { NO_RIGHTS, rightsFor } from './rights.ts'
import type { Turns } from './turns.ts'

const REFUSALS = {
  anonymous: { admitted: false, reason: Reason.notAuthorized, sentence: 'Give a user name and a password.' },
  wrong: {
    admitted: false,
    reason: Reason.badUserNameOrPassword,
    sentence: 'The user name or the password is wrong.',
  },
  busy: {
    admitted: false,
    reason: Reason.serverBusy,
    sentence: 'The password cannot be checked now. Try again soon.',
  },
} satisfies Record<string, Entrance>

/** The access that the settings describe. Without `users`, every client is anonymous, whatever name it gives. */
export function accessFor(settings: Pick<MqttSettings, 'users' | 'anonymous'>, turns?: Turns): Access {
  const { anonymous } = settings
  const hasUsers = settings.users !== undefined
  const users = new Map(Object.entries(settings.users ?? {}))
  const passwords = new Passwords(
    [...users].map(([name, { password }]) => [name, password] as const),
    turns,
  )

  const rightsOf = (user: string | undefined, client: string): Rights => {
    const listed = user === undefined || !hasUsers ? anonymous : users.get(user)
    if (listed) return rightsFor(listed, { user: hasUsers ? user : undefined, client })
    return hasUsers ? NO_RIGHTS : ALL_RIGHTS
  }

  return {
    rightsOf,
    async admit({ clientId, username, password, remoteAddress }) {
      // Some clients send an empty name when they have none.
      if (!hasUsers || !username) {
        if (hasUsers && !anonymous) return REFUSALS.anonymous
        return { admitted: true, user: undefined, rights: rightsOf(undefined, clientId) }
      }
      // A check fails only for want of memory.
      const verdict = await passwords
        .verify(username, password ?? '', remoteAddress)
        .catch(() => 'busy' as const)
      if (verdict !== 'right') return REFUSALS[verdict]
      return { admitted: true, user: username, rights: rightsOf(username, clientId) }
    },
  }
}
