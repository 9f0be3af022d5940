"""The `pasa` command: a thin layer over the engine, the lab and the page. Heavy imports wait until needed."""
