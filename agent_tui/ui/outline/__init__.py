"""The folding outline, and the other parts that the inspecting views share."""
