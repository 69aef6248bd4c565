"""Putting text into a picture or a file. The same design, text and seed give the same bytes."""
