"""Opening a file or a pack of behaviors, and telling what its columns mean."""
