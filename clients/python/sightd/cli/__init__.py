"""The sightd-client command."""
