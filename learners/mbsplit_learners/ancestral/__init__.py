"""Maximal ancestral graphs for Gaussian data (Tsirlis et al., 2018)."""
