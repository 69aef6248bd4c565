"""Working out the settings of a page from its address, by harmless probes."""
