// The Link header, as RFC 8288, section 3, defines it.

const TARGET = /[\s,]*<([^>]*)>/y
const PARAMETER = /\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,"]*)))?/y

export interface Link {
  /** As it was written, so it may be relative. */
  readonly target: string
  /** In lower case. */
  readonly relations: readonly string[]
  /** Names the resource that the link is from, if that is not the one that was asked for. */
  readonly anchor: string | undefined
}

/** Undefined if any of the header is malformed, since the link that matters may be in that part. */
export function parseLinks(header: string): Link[] | undefined {
  let at = 0
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at
    const match = pattern.exec(header)
    if (match) at = pattern.lastIndex
    return match
  }
  const links: Link[] = []
  for (let link = take(TARGET); link; link = take(TARGET)) {
    const parameters = new Map<string, string>()
    for (let parameter = take(PARAMETER); parameter; parameter = take(PARAMETER)) {
      const [, name = '', quoted, bare = ''] = parameter
      if (!parameters.has(name.toLowerCase()))
        parameters.set(name.toLowerCase(), quoted?.replace(/\\(.)/g, '$1') ?? bare.trim())
    }
    const relations = parameters.get('rel')?.toLowerCase().match(/\S+/g) ?? []
    links.push({ target: link[1] as string, relations, anchor: parameters.get('anchor') })
  }
  return /^[\s,]*$/.test(header.slice(at)) ? links : undefined
}
