"""What seems to belong to an unmarked run. It is evidence for a person to check, and proves nothing."""
