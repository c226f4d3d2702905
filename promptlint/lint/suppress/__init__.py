"""Suppression comments: reading them, and matching them to findings."""
