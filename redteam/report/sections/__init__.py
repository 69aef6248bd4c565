"""The parts of a run's report, each with the function that fills it."""
