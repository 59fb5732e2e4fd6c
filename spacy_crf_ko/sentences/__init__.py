"""Where lines were only wrapped, and where sentences begin: the candidates and their attributes."""
