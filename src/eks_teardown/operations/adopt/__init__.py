"""`adopt`: finding what an unmarked run left, and giving it the mark."""
