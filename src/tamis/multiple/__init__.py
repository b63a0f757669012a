"""Multiple alignment: guide trees, progressive alignment, and the choice of match columns."""
