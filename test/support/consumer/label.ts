// A user's script. The package test runs it, and checks it against the installed package's types.

import type { ChangeEvent, ProcessorScript } from 'millrace'

const label: ProcessorScript<ChangeEvent<{ name: string }>> = async ({ key, payload }, caches) => {
  if (!payload?.after) return []
  // @ts-expect-error: the types know what the cache holds.
  await caches<number>('seen').set(key, true)
  return [{ key, payload: { label: payload.after.name.toUpperCase() } }]
}

export default label
