"""Missing cells: what the seen ones support, and draws for the rest."""
