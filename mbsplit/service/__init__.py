"""Jobs on a Ray cluster, through its dashboard.

The client puts a `request` in the head's memory and starts the `driver`, which takes it from there. The driver tells
of its progress in a `journal`, and leaves its result in a private folder on the `head`, which `kept` reads.
"""
