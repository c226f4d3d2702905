"""Plans, verifies and writes the changes that rules propose. Only a language's editor knows any syntax."""
