"""The other learners: ancestral graphs, PC and FCI, triggers and blankets."""
