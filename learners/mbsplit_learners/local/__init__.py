"""Local models: the cost of a variable given its parents, one file a kind."""
