"""Before a judge that asks a model is believed, it judges replies whose labels are known."""
