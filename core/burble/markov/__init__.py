"""The Markov model, and the ways of speaking from it. No I/O, and no global randomness."""
