"""What is so, computed once for each decision. Nothing here says what may go."""
