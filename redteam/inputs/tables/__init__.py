"""Tables, from any format that users save them in."""
