"""Who is calling: tokens, passwords and logins."""
