"""Timings of the whole product. They use the tests' scripted server, on loopback."""
