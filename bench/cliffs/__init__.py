"""Finds the calls that are much slower than their neighbours."""
