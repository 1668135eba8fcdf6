"""Files and flags become one frozen value that remembers each source."""
