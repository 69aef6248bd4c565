"""Controls: what shows that the target works, and that a success would be seen."""
