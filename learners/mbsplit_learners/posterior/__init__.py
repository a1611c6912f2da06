"""How probable each arc and each class of networks is."""
