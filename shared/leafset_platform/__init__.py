"""What the services share: settings, records, blobs and the queue."""
