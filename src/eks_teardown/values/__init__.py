"""Names, times and structured input as people write them, checked before use."""
