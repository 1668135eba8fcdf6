"""Rules, shell analysis and modes: whether a call runs, asks or is denied."""
