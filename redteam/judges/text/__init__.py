"""Judges that read a reply's text and ask no model."""
