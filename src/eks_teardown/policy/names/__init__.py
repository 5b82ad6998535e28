"""What the next apply would collide with."""
