"""The Python API. `redteam/__init__.py` lists its public names."""
