"""Markov blankets: screening all pairs, the three finders, and picking partitions."""
