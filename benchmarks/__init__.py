"""Speed, as ratios to the plain way of doing the same work in the same run."""
