"""One file for each stage. A stage reads afresh, acts, and says what comes next. It never sleeps."""
