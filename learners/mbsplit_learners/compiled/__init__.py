"""What every kernel is built on: the decorators and their cache, vector lanes, special functions and arrays."""
