import { expect, test } from 'vitest'
import { messageOf } from '../../model/problem.ts'
import { refused } from './errors.ts'

const INVALID_TIMESTAMP = 32

test('a message that is refused for its time points at the clocks', () => {
  expect(messageOf(refused(INVALID_TIMESTAMP, 'write'))).toMatch(/INVALID_TIMESTAMP.*clock/s)
})
