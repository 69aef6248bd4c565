"""Which episode comes next, and when a run is done."""
