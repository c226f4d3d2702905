"""What an expression or a data node is known to be, in any language."""
