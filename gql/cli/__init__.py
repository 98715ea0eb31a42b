"""The `roundlog` command."""
