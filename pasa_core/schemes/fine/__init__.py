"""The default scheme: thousands of small clusters, and a detector that needs no model."""
