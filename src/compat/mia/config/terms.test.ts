import { expect, test } from 'vitest'
import { inLibrdkafkaTerms } from './terms.ts'

test.each([
  ['log.sasl', 'config.json "sasl.password"'],
  ['log.topics.posts.connection.tls.ca', 'config.json "ssl.ca.location" for posts'],
  ['MongoDB at db:27017', 'MongoDB at db:27017'],
])('a problem at %s is placed at %s', (place, expected) => {
  expect(inLibrdkafkaTerms({ code: 'kafka-login', place, cause: 'refused' }, 'config.json').place).toBe(
    expected,
  )
})
