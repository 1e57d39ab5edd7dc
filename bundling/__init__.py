"""What builds the ready-made models. It is no part of the installed package."""
