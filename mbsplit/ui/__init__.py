"""`mbsplit ui`: a local web page that goes from a file to an effect, over the public Python API.

`store` keeps each opened file with its `settings` and its runs. A run is a process of its own (`worker`), which
`running` starts and watches. `table_pages` and `run_pages` are the routes, and `guard` says who may use them.
"""
