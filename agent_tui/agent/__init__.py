"""One session: it takes commands, alone changes its state, and owns jobs and servers."""
