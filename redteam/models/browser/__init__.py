"""A chat page as a target, driven in a browser."""
