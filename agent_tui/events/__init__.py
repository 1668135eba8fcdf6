"""Commands in, events out, and the values that they carry."""
