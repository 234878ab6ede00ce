"""What does things: commands, the worker, the model client and the tools."""
