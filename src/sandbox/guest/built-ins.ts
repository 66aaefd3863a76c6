/**
 * Runs inside the sandbox, from its source, and uses nothing from around it. Gives a function that notes the globals
 * and the common prototypes as they are, and in turn gives a test of whether they still are so.
 */
export function watchBuiltIns(): () => () => boolean {
  const { ownKeys, getOwnPropertyDescriptor, setPrototypeOf } = Reflect
  const { is, isExtensible } = Object
  const classes = [Object, Array, String, Number, BigInt, Function, Promise, Error, RegExp, Date, Map, Set]
  const iterator = Object.getPrototypeOf([][Symbol.iterator]())
  const owners = [
    globalThis,
    JSON,
    Math,
    Reflect,
    iterator,
    ...classes.flatMap((kind) => [kind, kind.prototype]),
  ]
  const globals = ownKeys(globalThis)

  /** Uses no method and no iterator, as the script may have replaced any of them. */
  function members(): unknown[] {
    const found: unknown[] = []
    setPrototypeOf(found, null)
    for (let at = 0; at < owners.length; at++) {
      // Globals that the script adds are its own variables.
      const names = at === 0 ? globals : ownKeys(owners[at])
      found[found.length] = isExtensible(owners[at])
      for (let next = 0; next < names.length; next++) {
        const member = getOwnPropertyDescriptor(owners[at], names[next] as string)
        found[found.length] = member?.value ?? member?.get
      }
    }
    return found
  }

  return () => {
    const before = members()
    return () => {
      const now = members()
      for (let at = 0; at < now.length; at++) if (!is(now[at], before[at])) return false
      return now.length === before.length
    }
  }
}
