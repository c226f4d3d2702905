"""Shrinks a prompt by asking the model, on the user's own tasks, what it can do without."""
