"""Pure functions: a schema or a text goes in, and a lighter one comes out."""
