"""One method of attack to a file."""
