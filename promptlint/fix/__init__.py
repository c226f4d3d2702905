"""From the changes that rules propose to source edits. `promptlint.apply` proves and makes them."""
