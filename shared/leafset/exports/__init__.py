"""Results as files: workbooks, CSV, JSON Lines and Darwin Core Archives."""
