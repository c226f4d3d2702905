"""Suppression comments: reading them, matching them to findings, and adding them."""
