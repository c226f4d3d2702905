"""The parts that a framework's entry picks from: ways to read a docstring, and steps that rework a schema."""
