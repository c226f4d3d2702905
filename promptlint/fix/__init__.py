"""From the changes that rules propose to source edits that are known to do just that."""
