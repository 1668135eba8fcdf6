"""State at a glance: what the agent is doing, its tasks and jobs, and the meter."""
