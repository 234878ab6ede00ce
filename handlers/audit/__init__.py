"""For auditors and admins: replay, erasure and moving."""
