"""Starting a run, recording what it was made with, and taking it up again."""
