"""The Messages API: request bytes, streams, retries, models and prices."""
