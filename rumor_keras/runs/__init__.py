"""What one run is, its stored result, and running many."""
