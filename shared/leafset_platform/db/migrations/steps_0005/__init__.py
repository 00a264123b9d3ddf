"""Revision 0005, one step per subject."""
