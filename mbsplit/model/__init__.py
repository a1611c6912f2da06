"""Networks, results and mixed graphs. This package imports no other package of mbsplit."""
