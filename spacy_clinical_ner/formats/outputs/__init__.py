"""What a bulk run writes: one module for each format."""
