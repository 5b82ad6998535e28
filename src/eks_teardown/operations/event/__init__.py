"""`plan --event`: what the deployed stack would make of one event, once grace has passed."""
