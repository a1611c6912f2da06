"""The rows as kernels read them, counting, and tests of dependence."""
