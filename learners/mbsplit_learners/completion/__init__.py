"""Summing out and drawing whatever each row leaves unknown, for any mix of local models."""
