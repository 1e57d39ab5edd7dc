"""Registered Thinc architectures, and the bridge from Thinc to torch."""
