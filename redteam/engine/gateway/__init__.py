"""The one way to a model: each request is paced, held to the caps and journalled."""
