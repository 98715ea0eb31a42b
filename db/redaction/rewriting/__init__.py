"""Replaces parts of a text and leaves every other character alone. Credentials and masking share it.

Patterns stay linear by never giving back what they took.
"""
