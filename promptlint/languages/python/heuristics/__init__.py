"""Recognition that rests on names, wording or idiom, and so ranks below a flow."""
