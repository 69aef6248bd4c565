"""`redteam view`: the runs of a folder in a browser, made of the report's own templates."""
