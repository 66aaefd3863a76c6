import { expect, test } from 'vitest'
import { signatureHeaders } from './signature.ts'

test("signs as the test vector of Standard Webhooks' own libraries says", () => {
  const [secret, id] = ['whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'msg_p5jXN8AQM9LWM0D4loKWxJek']
  expect(signatureHeaders(secret, id, 1614265330_999, Buffer.from('{"test": 2432232314}'))).toEqual({
    'webhook-id': id,
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  })
})
