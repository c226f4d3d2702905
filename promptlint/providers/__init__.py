"""What is particular to each provider: models, wire shapes, rendering, caching and limits."""
