"""Tests that stored objects load in later versions."""
