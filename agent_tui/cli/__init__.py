"""The command line: flags become settings, and a front end starts."""
