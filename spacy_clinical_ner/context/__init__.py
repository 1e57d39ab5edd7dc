"""What a note says about its entities: negation, doubt, relatives and learnt attributes."""
