"""Totally ordered models, the rules that they obey, and the search over them."""
