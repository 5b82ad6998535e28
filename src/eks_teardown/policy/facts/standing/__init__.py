"""What has the mark, although no run made it. One provider block tags a standing root too."""
