"""Which rows to tag, from a pool or from a stream."""
