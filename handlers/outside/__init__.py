"""The world outside the server: programs, the web and mail."""
