"""What coding agents load from a project: instructions, rules, memory, skills and MCP servers."""
