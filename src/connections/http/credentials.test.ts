import { expect, test } from 'vitest'
import { isCredential } from './credentials.ts'

test('tells the names of credentials from those that only resemble them', () => {
  const credentials =
    `Authorization X-Auth-Token api_key apiKey key X-Functions-Key AWSAccessKeyId client_secret
    password pass Cookie JSESSIONID sig X-Amz-Signature`.split(/\s+/)
  const others = ['author', 'authorId', 'keyword', 'design', 'assignee', 'passenger', 'Accept-Language']
  expect([...credentials, ...others].filter(isCredential)).toEqual(credentials)
})
