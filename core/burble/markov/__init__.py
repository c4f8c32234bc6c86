"""The Markov model and the three ways of speaking from it. No I/O, and no global randomness."""
