"""Dependency patterns that only a hidden common cause explains (Zhang 2021, §4.2)."""
