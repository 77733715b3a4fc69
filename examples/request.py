"""Asks for an import over AMQP, and prints it once it has ended. Needs the package pika.

    LONGSHORE_AMQP_URL=amqp://… LONGSHORE_TOKEN=… python3 request.py TARGET MESSAGE_ID RECORDS.json

Running it again with the same MESSAGE_ID imports nothing more, and prints the same import.
"""

import json
import os
import re
import sys
from pathlib import Path

import pika

target, message_id, path = sys.argv[1:]
# The records go in as text: json.loads would round long decimals.
body = f'{{"target": {json.dumps(target)}, "records": {Path(path).read_text("utf-8")}}}'
requests = os.environ.get("LONGSHORE_AMQP_PREFIX", "longshore") + ".requests"
# One for each node of a cluster. A password may hold a comma too.
urls = re.split(r"(?i),(?=\s*amqps?://)", os.environ["LONGSHORE_AMQP_URL"])

with pika.BlockingConnection([pika.URLParameters(url.strip()) for url in urls]) as connection:
    channel = connection.channel()
    channel.confirm_delivery()
    replies = channel.queue_declare("", exclusive=True).method.queue
    properties = pika.BasicProperties(
        message_id=message_id,
        correlation_id=message_id,
        reply_to=replies,
        headers={"authorization": "Bearer " + os.environ["LONGSHORE_TOKEN"]},
        delivery_mode=2,  # Persistent.
    )
    channel.basic_publish("", requests, body.encode(), properties, mandatory=True)
    _, about, reply = next(channel.consume(replies, auto_ack=True, inactivity_timeout=600))

if reply is None:
    sys.exit("No reply yet. Run this again to keep waiting.")
if about.content_type == "application/problem+json":
    sys.exit(json.loads(reply)["detail"])
print(reply.decode())
sys.exit(json.loads(reply)["status"] != "completed")
