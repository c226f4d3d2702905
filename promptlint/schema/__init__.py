"""JSON Schema: walking, inlining and comparing."""
