"""What every other part shares: records, errors, atomic files, extras and compilation."""
