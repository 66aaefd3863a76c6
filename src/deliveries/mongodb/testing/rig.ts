import { expect, onTestFinished } from 'vitest'
import type { ConnectionSettings } from '../../../connections/settings.ts'
import type { Destination, Target } from '../../destination.ts'
import { newRig } from '../../testing/contract/rig.ts'
import type { TargetDraft } from '../../testing/rows.ts'
import { openDestination } from '../destination.ts'
import { openSite } from './site.ts'

export function destinationAt(settings: ConnectionSettings, target: Target): Destination {
  const destination = openDestination({ name: 'outside', settings, folder: '.' }, target)
  onTestFinished(() => destination.close())
  return destination
}

/** The rig of the conformance suite in a database of the test's own, with the driver's view of its collection. */
export async function mongoRig(draft: TargetDraft = {}, url?: string) {
  const site = await openSite(url)
  onTestFinished(() => site.remove())
  const rig = newRig(site, (target) => destinationAt(site.settings, target), draft)
  return { ...rig, site, collection: site.db.collection(rig.target.table) }
}

/** Runs the mongosh command in a remark's fix, which the driver understands too. */
export async function follow(fix: string, { db }: Awaited<ReturnType<typeof openSite>>): Promise<void> {
  const shell = {
    getSiblingDB: (database: string) => ({
      getCollection: (name: string) => db.client.db(database).collection(name),
    }),
  }
  await new Function('db', `return ${fix.slice(fix.indexOf('db.'))}`)(shell)
}

export function refusal(group: string, reason: RegExp): object {
  return { group, message: expect.stringMatching(reason) }
}

export function outage(code: string, message: RegExp): object {
  return { problems: [{ code }], message: expect.stringMatching(message) }
}
