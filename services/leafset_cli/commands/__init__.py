"""One module for each subcommand of `leafset`."""
