"""`mbsplit.learn`: its options, and the pipeline behind it."""
