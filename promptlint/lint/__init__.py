"""Runs the rules, and applies selections, suppressions and fixes."""
