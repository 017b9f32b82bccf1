"""Pure functions over batches of posts. Nothing here imports Beam."""
