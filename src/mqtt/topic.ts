/** A string on the wire has a length of two bytes. */
export const TOPIC_BYTES_MAX = 65_535

const SHARE_PREFIX = '$share/'
const UNFIT_IN_NAME = /[+#\0]/
/** A wildcard that is not a whole level, or a `#` that is not the last. */
const MISPLACED_WILDCARD = /[^/][+#]|\+[^/]|#./s
const LONE_SURROGATE = /\p{Surrogate}/u

/** Whether a message may be published to it. */
export function isTopicName(topic: string): boolean {
  return fitsWire(topic) && !UNFIT_IN_NAME.test(topic)
}

/** It knows nothing of `$share/`: see `parseSubscription`. */
export function isTopicFilter(filter: string): boolean {
  return fitsWire(filter) && !filter.includes('\0') && !MISPLACED_WILDCARD.test(filter)
}

export function hasWildcard(filter: string): boolean {
  return filter.includes('+') || filter.includes('#')
}

export interface ParsedSubscription {
  /** The name of the group, in `$share/<group>/<filter>`. */
  readonly group: string | undefined
  readonly filter: string
}

/** Reads what a SUBSCRIBE asks for. Gives undefined if it is not valid. */
export function parseSubscription(text: string): ParsedSubscription | undefined {
  if (!isTopicFilter(text)) return undefined
  if (!text.startsWith(SHARE_PREFIX)) return { group: undefined, filter: text }
  const groupEnd = text.indexOf('/', SHARE_PREFIX.length)
  if (groupEnd === -1) return undefined
  const group = text.slice(SHARE_PREFIX.length, groupEnd)
  const filter = text.slice(groupEnd + 1)
  return group === '' || filter === '' || hasWildcard(group) ? undefined : { group, filter }
}

/** Both must be valid. A filter that begins with a wildcard matches no topic that begins with `$`. */
export function matches(filter: string, topic: string): boolean {
  if (hidesFrom(filter, topic)) return false
  let inTopic = 0
  for (let inFilter = 0; inFilter < filter.length; inFilter++) {
    const character = filter[inFilter]
    if (character === '#') return true
    if (character === '+') {
      const slash = topic.indexOf('/', inTopic)
      inTopic = slash === -1 ? topic.length : slash
    } else if (character === topic[inTopic]) inTopic++
    // `a/#` matches `a` too.
    else return inTopic === topic.length && character === '/' && filter[inFilter + 1] === '#'
  }
  return inTopic === topic.length
}

/** Whether `outer` matches every topic that `inner` does. Both must be valid. */
export function covers(outer: string, inner: string): boolean {
  if (hidesFrom(outer, inner)) return false
  const outerLevels = outer.split('/')
  // No topic is empty, so these two have no parent level to match.
  const innerLevels = (inner === '#' || inner === '/#' ? inner.replace('#', '+/#') : inner).split('/')
  for (const [index, level] of outerLevels.entries()) {
    if (level === '#') return true
    const innerLevel = innerLevels[index]
    if (innerLevel === undefined || innerLevel === '#') return false
    if (level !== '+' && level !== innerLevel) return false
  }
  return outerLevels.length === innerLevels.length
}

function hidesFrom(filter: string, topic: string): boolean {
  return topic[0] === '$' && (filter[0] === '#' || filter[0] === '+')
}

function fitsWire(text: string): boolean {
  const isShort = text.length * 3 <= TOPIC_BYTES_MAX || Buffer.byteLength(text) <= TOPIC_BYTES_MAX
  return text !== '' && isShort && !LONE_SURROGATE.test(text)
}
