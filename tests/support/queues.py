"""What waits in a deployment's queues, for tests that run no worker."""

from leafset_platform.queue.broker import LocalBroker


def take_messages(deployment, queue):
    """Empties the queue, and gives each message's ids in the order that a worker would get them."""
    broker = deployment.broker
    waiting = range(broker.depth(queue))
    if isinstance(broker, LocalBroker):
        return [list(broker.messages(queue).get()[-1]) for _ in waiting]
    with broker.publisher.connection_for_read() as connection:
        channel = connection.default_channel
        return [channel.basic_get(queue, no_ack=True).payload[0] for _ in waiting]
