"""Asks MCP servers for their tools, and saves the answers so that linting stays offline."""
