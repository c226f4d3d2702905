"""The promptlint language server."""
