"""The GraphQL types. Their parents are database rows, and their links go through loaders."""
