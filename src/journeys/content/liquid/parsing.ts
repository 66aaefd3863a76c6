// Liquid recurses as deep as a template nests, and goes through all its text to place each variable.

import type { Liquid, Template } from 'liquidjs'
import { MARKUPS_MAX } from '../printing.ts'
import { library } from './library.ts'

const DEPTH_MAX = 50
const QUOTED_OR_BRACKET = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|[[\]()]/gs

export class PastLimit extends Error {}

/** As `liquid.parse`, within the limits. */
export function parseBounded(liquid: Liquid, source: string): Template[] {
  const { Parser, TypeGuards } = library()
  const parser = new Parser(liquid)
  const [parseTokens, parseToken] = [parser.parseTokens.bind(parser), parser.parseToken.bind(parser)]
  let [depth, count] = [0, 0]
  // It is given the whole template, and then the lines of each `liquid` tag.
  parser.parseTokens = (tokens) => {
    const markups = tokens.filter((token) => !TypeGuards.isHTMLToken(token))
    count += markups.length
    if (count > MARKUPS_MAX) throw new PastLimit(`it has more than ${MARKUPS_MAX} tags and outputs`)
    if (markups.some((token) => bracketDepthOf(token.getText()) > DEPTH_MAX))
      throw new PastLimit(`its brackets have more than ${DEPTH_MAX} levels`)
    return parseTokens(tokens)
  }
  parser.parseToken = (token, rest) => {
    if (depth >= DEPTH_MAX && TypeGuards.isTagToken(token))
      throw new PastLimit(`its tags have more than ${DEPTH_MAX} levels`)
    depth++
    const template = parseToken(token, rest)
    depth--
    return template
  }
  return parser.parse(source)
}

function bracketDepthOf(markup: string): number {
  let [depth, deepest] = [0, 0]
  for (const [piece] of markup.matchAll(QUOTED_OR_BRACKET)) {
    if (piece === '[' || piece === '(') deepest = Math.max(deepest, ++depth)
    else if (piece === ']' || piece === ')') depth = Math.max(0, depth - 1)
  }
  return deepest
}
