import { BUILT_IN_FIELDS, type Field, type InputService, ownedBy } from './fields.ts'

const MQTT: InputService = {
  prefix: 'mqtt_',
  fields: [
    { name: 'mqtt_client_id', type: 'integer', indexed: true },
    { name: 'mqtt_content_type', type: 'varchar', length: 65_500 },
    { name: 'mqtt_correlation_data', type: 'lvarbinary' },
    { name: 'mqtt_expiry_seconds', type: 'integer' },
    { name: 'mqtt_forward_topic_id', type: 'integer' },
    { name: 'mqtt_packet_id', type: 'integer' },
    { name: 'mqtt_payload_format', type: 'tinyint' },
    { name: 'mqtt_published_qos', type: 'tinyint' },
    { name: 'mqtt_response_topic', type: 'varchar', length: 65_500 },
    { name: 'mqtt_retain', type: 'tinyint' },
    { name: 'mqtt_sent_reason', type: 'char', length: 1 },
    { name: 'mqtt_topic_id', type: 'integer', indexed: true },
    { name: 'mqtt_user_properties', type: 'json' },
  ],
}

/** Opening the tables adds the fields of a new service to every one of them, and rewrites no record. */
export const INPUT_SERVICES: readonly InputService[] = [MQTT]

/** Those that every table has. */
export function standardFields(services: readonly InputService[]): readonly Field[] {
  return [...BUILT_IN_FIELDS, ...services.flatMap(({ fields }) => ownedBy('service', fields))]
}
