"""Reads. Each takes the account's reader first."""
