"""The write path: bytes, typed records, clean rows, one transaction."""
