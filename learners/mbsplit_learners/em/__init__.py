"""Summing out what is unknown: exact and mean-field posteriors, and missing cells."""
