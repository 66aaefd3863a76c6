/** Each level costs a node, and a call when a topic is matched. */
export const FILTER_LEVELS_MAX = 128

interface Node<Value> {
  children: Map<string, Node<Value>> | undefined
  values: Set<Value> | undefined
}

/** Values by topic filter. Finding those for a topic takes no longer for all the filters that do not match it. */
export class FilterTree<Value> {
  nodeCount = 0
  readonly #root: Node<Value> = { children: undefined, values: undefined }

  add(filter: string, value: Value): void {
    let node = this.#root
    for (const level of filter.split('/')) {
      node.children ??= new Map()
      if (!node.children.has(level)) this.nodeCount++
      const child = node.children.get(level) ?? { children: undefined, values: undefined }
      node.children.set(level, child)
      node = child
    }
    node.values ??= new Set()
    node.values.add(value)
  }

  remove(filter: string, value: Value): void {
    this.nodeCount -= prune(this.#root, filter.split('/'), value)
  }

  matching(topic: string): Value[] {
    const found: Value[] = []
    collect(this.#root, topic, 0, found)
    return found
  }
}

/** Says how many nodes it has removed. */
function prune<Value>(node: Node<Value>, [level, ...rest]: string[], value: Value): number {
  if (level === undefined) {
    node.values?.delete(value)
    if (node.values?.size === 0) node.values = undefined
    return 0
  }
  const child = node.children?.get(level)
  if (!child) return 0
  const removed = prune(child, rest, value)
  if (child.children || child.values) return removed
  node.children?.delete(level)
  if (node.children?.size === 0) node.children = undefined
  return removed + 1
}

/** `start` is where the topic's next level begins, or past its end if there is none. */
function collect<Value>(node: Node<Value> | undefined, topic: string, start: number, found: Value[]): void {
  if (!node) return
  const isAtEnd = start > topic.length
  if (isAtEnd) take(node, found)
  const { children } = node
  if (!children) return
  const takesWildcards = start > 0 || topic[0] !== '$'
  if (takesWildcards) take(children.get('#'), found)
  if (isAtEnd) return
  const slash = topic.indexOf('/', start)
  const end = slash === -1 ? topic.length : slash
  collect(children.get(topic.slice(start, end)), topic, end + 1, found)
  if (takesWildcards) collect(children.get('+'), topic, end + 1, found)
}

function take<Value>(node: Node<Value> | undefined, found: Value[]): void {
  if (node?.values) for (const value of node.values) found.push(value)
}
