"""What the commands decide and drive. Nothing here prints or exits: it tells a `Listener`, and returns."""
