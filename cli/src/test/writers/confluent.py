"""Confluent's own client. "read KEY" names what is under a key; "write JOB" reports a killed writer."""

import json
import sys
from typing import Any

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "chunkwatch.events"
CONTEXT = SerializationContext(TOPIC, MessageField.VALUE)


def read(key: str, registry: SchemaRegistryClient, kafka: dict[str, str]) -> None:
    decode = AvroDeserializer(registry, return_record_name=True)
    consumer = Consumer({**kafka, "group.id": "python", "enable.partition.eof": True})
    unread = set(consumer.list_topics(TOPIC).topics[TOPIC].partitions)
    consumer.assign([TopicPartition(TOPIC, partition, 0) for partition in unread])
    while unread:
        message = consumer.poll()
        if message.error():
            assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
            unread.discard(message.partition())
        elif message.key().decode() == key:
            _, body = decode(message.value(), CONTEXT)["body"]
            for event in body.get("events", []):
                print(body["writer"]["job"], event["body"][0].rpartition(".")[2], sep="\n")


def write(job: str, registry: SchemaRegistryClient, kafka: dict[str, str]) -> None:
    schema = json.loads(registry.get_latest_version(TOPIC + "-value").schema.schema_str)
    schema["fields"].insert(0, {"name": "origin", "type": "string", "default": ""})
    encode = AvroSerializer(registry, json.dumps(schema))

    def named(name: str, **fields: Any) -> tuple[str, dict[str, Any]]:
        return "dev.chunkwatch.avro." + name, fields

    writer = dict.fromkeys(["id", "node", "host", "bootId", "user", "program", "run"], "python")
    bodies = [
        named("Open", family="HDF5", access="CREATE"),
        named("RangeWrite", offset=0, length=4096),
        named("WriterEnd", signal=9),
    ]
    events = [{"position": i, "time": i, "body": body} for i, body in enumerate(bodies)]
    batch = named("Batch", writer={**writer, "pid": 1, "job": job}, previous=-1, events=events)
    producer = Producer({**kafka, "partitioner": "murmur2"})
    value = encode({"origin": "python", "body": batch}, CONTEXT)
    producer.produce(TOPIC, value, key=f"target::/nowhere/{job}.h5")
    assert producer.flush(60) == 0


if __name__ == "__main__":
    action, subject, url, port, certificate, user, password = sys.argv[1:]
    {"read": read, "write": write}[action](
        subject,
        SchemaRegistryClient({"url": url}),
        {
            "bootstrap.servers": f"127.0.0.1:{port}",
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": certificate,
            "sasl.mechanism": "PLAIN",
            "sasl.username": user,
            "sasl.password": password,
        },
    )
