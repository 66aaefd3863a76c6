import { destinationContract } from '../testing/destination-contract.ts'
import { openDestination } from './destination.ts'
import { openSite } from './testing/site.ts'

// In an upsert it is the receiver that compares variations.
destinationContract('Webhook', { openSite, openDestination, methods: ['insert'], marks: false })
