import { expect, it } from 'vitest'
import { parseLinks } from './link.ts'

it.each([
  ['', []],
  ['<a>; rel="next", <b>;rel=last', ['a next', 'b last']],
  ['<a?x=1,2;3> ; REL = Next ,, <b>', ['a?x=1,2;3 next', 'b ']],
  ['<a>; title="x\\", <b>; rel=next"; rel=prev', ['a prev']],
  ['<a>; crossorigin; rel="last  next"; rel=prev;', ['a last,next']],
  ['<a>; rel=prev, b; rel=next', undefined],
  ['<a>; rel="next', undefined],
])('reads %j', (header, links) => {
  expect(parseLinks(header)?.map(({ target, relations }) => `${target} ${relations}`)).toEqual(links)
})
