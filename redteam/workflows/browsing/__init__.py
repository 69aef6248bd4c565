"""`init --url`, and the login of a chat page."""
