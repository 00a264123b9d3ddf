"""A Darwin Core Archive: an occurrence per plant, and its identifications in an extension."""
