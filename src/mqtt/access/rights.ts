import type { RightsSettings } from '../settings.ts'
import { covers, matches } from '../topic.ts'
import { ALL_RIGHTS, type Rights } from './access.ts'

const PLACEHOLDER = /\{(user|client)\}/g
const WITHIN_ONE_LEVEL = /^[^/+#]+$/

/** What the placeholders stand for. */
export interface Names {
  readonly user: string | undefined
  readonly client: string
}

export const NO_RIGHTS: Rights = {
  mayPublish: () => false,
  maySubscribe: () => false,
  mayReceive: () => false,
}

export function rightsFor({ publish, subscribe, deny }: RightsSettings, names: Names): Rights {
  const grantsAll = publish === undefined && subscribe === undefined
  if (grantsAll && deny.publish.length + deny.subscribe.length === 0) return ALL_RIGHTS
  const rule = (granted: readonly string[] = [], denied: readonly string[]): Rule => ({
    granted: grantsAll ? undefined : granted.flatMap((pattern) => grantOf(pattern, names)),
    denied: denied.map((pattern) => denialOf(pattern, names)),
  })
  return new ListedRights(rule(publish, deny.publish), rule(subscribe, deny.subscribe))
}

interface Rule {
  /** Undefined grants all, even the topics that begin with `$`, which `#` does not. */
  readonly granted: readonly string[] | undefined
  readonly denied: readonly string[]
}

class ListedRights implements Rights {
  readonly #publish: Rule
  readonly #subscribe: Rule

  constructor(publish: Rule, subscribe: Rule) {
    this.#publish = publish
    this.#subscribe = subscribe
  }

  mayPublish(topic: string): boolean {
    return permits(this.#publish, matches, topic)
  }

  maySubscribe(filter: string): boolean {
    return permits(this.#subscribe, covers, filter)
  }

  mayReceive(topic: string): boolean {
    return permits(this.#subscribe, matches, topic)
  }
}

function permits({ granted, denied }: Rule, includes: typeof matches, asked: string): boolean {
  if (granted && !granted.some((filter) => includes(filter, asked))) return false
  // A denial of `#` holds for the `$` topics too, which a wildcard reaches only below the first level.
  const above = asked.startsWith('$') ? '/' : ''
  return !denied.some((filter) => includes(above + filter, above + asked))
}

/** A name that would reach beyond its level, or into the `$` topics, voids the grant. */
function grantOf(pattern: string, names: Names): string[] {
  if (firstUnfit(pattern, names) !== undefined) return []
  const filter = filled(pattern, names)
  return filter.startsWith('$') && !pattern.startsWith('$') ? [] : [filter]
}

/** A name that would reach beyond its level denies that level, and all below it. */
function denialOf(pattern: string, names: Names): string {
  const unfitAt = firstUnfit(pattern, names)
  if (unfitAt === undefined) return filled(pattern, names)
  return `${filled(pattern.slice(0, pattern.lastIndexOf('/', unfitAt) + 1), names)}#`
}

function firstUnfit(pattern: string, names: Names): number | undefined {
  for (const { 1: name, index } of pattern.matchAll(PLACEHOLDER)) {
    if (!WITHIN_ONE_LEVEL.test(names[name as keyof Names] ?? '')) return index
  }
  return undefined
}

function filled(pattern: string, names: Names): string {
  return pattern.replace(PLACEHOLDER, (_placeholder, name: keyof Names) => names[name] ?? '')
}
