"""Templates over characters, morphemes and tokens, compiled to hashed keys."""
