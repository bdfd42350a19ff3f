"""How each network gets its preprocessor and is compiled and fitted."""
