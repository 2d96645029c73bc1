"""One module for each Python library. Each runs as a process: see `serve`."""
