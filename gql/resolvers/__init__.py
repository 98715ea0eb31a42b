"""The root queries and mutations."""
