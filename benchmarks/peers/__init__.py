"""What ibbot is measured against."""
