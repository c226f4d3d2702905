"""Changes TypeScript and JavaScript in the style in which they are written."""
